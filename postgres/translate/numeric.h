// PostgreSQL's numeric, which has any size and a scale for each value, on Trawl's DECIMAL, which
// has 38 digits and a scale for each column.

#pragma once

#include "postgres/translate/translator.h"

// Of the type DECIMAL(precision, scale).
Fragment decimal_fragment(const char* sql, int precision, int scale);
// False if Trawl has no type for numeric with this modifier.
bool decode_numeric_typmod(int32 typmod, int* precision, int* scale);
// Of a size that is not known until it runs.
Fragment numeric_parameter(const char* sql);
Fragment integer_as_numeric(Fragment integer);

// The SQL for the scale that PostgreSQL would show.
const char* scale_sql(Fragment number);
// For a value that is picked from equal ones, as a group's key is.
Fragment with_any_scale(Fragment number);

// The type of a value that is one of `choices`. Its scale is lost unless they agree on it.
Fragment one_of(Translator* translator, const char* sql, Oid type, const Fragment* choices,
                int count);

// An operator or a function of the allow-list whose result is numeric. `sql` is the call.
Fragment numeric_call(Translator* translator, const char* name, const char* sql,
                      const Fragment* arguments, int count);
// `clauses` are the FILTER and the OVER of the call.
Fragment exact_sum(Translator* translator, const char* sql, Fragment argument, const char* clauses);
