// Expressions that evaluate only some of their operands. As PostgreSQL's planner does, these drop
// the operands that a constant rules out, so that a constant in one of them raises no error.

#pragma once

#include "postgres/translate/translator.h"

Fragment translate_logic(Translator* translator, const BoolExpr* logic);
Fragment translate_case(Translator* translator, const CaseExpr* choice);
Fragment translate_coalesce(Translator* translator, const CoalesceExpr* coalesce);

// CASE WHEN test THEN value END
Node* only_if(Expr* test, Node* value);
