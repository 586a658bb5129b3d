// UNION, INTERSECT and EXCEPT, and the WITH clause, whose recursion is a union. Both work on the
// query of the translator's scope.

#pragma once

#include "postgres/translate/translator.h"

// As the one item of FROM, whose columns the select list and ORDER BY refer to.
const char* set_operation_as_source(Translator* translator);

// Empty, or the clause and a space.
const char* translate_with_clause(Translator* translator);
