// The allow-list of operators and functions.

#pragma once

#include "postgres/translate/translator.h"

// Of a FuncExpr or an OpExpr.
Fragment translate_call(Translator* translator, Node* call);

// The name of a built-in comparison of the two, having declined any other operator.
const char* comparison_operator(Translator* translator, Oid compare, Oid left, Oid right,
                                Oid collation);

// For what depends on the session's time zone. Trawl's rules for other zones may be of another
// date.
void require_utc(Translator* translator);

// A letter for the family of each.
const char* signature_of(const Fragment* arguments, int count);
// Whether `words`, which have spaces between them, hold `word`.
bool has_word(const char* words, const char* word);
// Replaces {0} to {9}.
const char* fill_pattern(const char* pattern, const Fragment* arguments);
