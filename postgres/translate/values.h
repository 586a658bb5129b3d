// What is the same for all rows of a remote query: constants, and the *values* that PostgreSQL
// computes each time that it starts one.

#pragma once

#include "postgres/translate/translator.h"

// Whether PostgreSQL can compute it before the remote query starts.
bool is_value(const Translator* translator, Node* node);

Fragment translate_constant(Translator* translator, const Const* constant);
// Until `guards` is reset, values are computed only if `test` holds, so that `$1::int` does not
// fail in `$1 = '' OR id = $1::int`. A test that varies by row is ignored.
void guard_values(Translator* translator, Expr* test);
// As a parameter. is_value() holds for it.
Fragment translate_value(Translator* translator, Node* node);
