// The FROM clause, and the columns that it provides.

#pragma once

#include "postgres/translate/translator.h"

// With no sources yet.
Scope make_scope(const Scope* outer, Query* query);

// Fills in the sources of the translator's scope. Empty if there is no FROM.
const char* translate_from(Translator* translator, const FromExpr* from);

// A foreign table's column has the type that PostgreSQL declares, whatever its type in Trawl.
Fragment translate_column(Translator* translator, const Var* column);
