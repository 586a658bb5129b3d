// The types that PostgreSQL and Trawl share, and their values on the way to Trawl.

#pragma once

#include "postgres/server.h"

// The letters spell signatures in the allow-list.
typedef enum Family {
  FAMILY_OPAQUE = '?',  // it can be fetched, through its text form, but Trawl cannot work on it
  FAMILY_BOOLEAN = 'b',
  FAMILY_INTEGER = 'i',
  FAMILY_FLOAT = 'f',
  FAMILY_NUMERIC = 'n',
  FAMILY_TEXT = 't',
  FAMILY_BYTES = 'y',
  FAMILY_UUID = 'u',
  FAMILY_DATE = 'd',
  FAMILY_TIME = 'h',
  FAMILY_TIMESTAMP = 's',
  FAMILY_TIMESTAMP_TZ = 'z',
  FAMILY_INTERVAL = 'v',
  FAMILY_TEXT_QUERY = 'q',
  FAMILY_ARRAY = 'a',  // of any of these but numeric
} Family;

enum { MOST_DECIMAL_DIGITS = 38 };

Family family_of(Oid type);
// Whether both systems order the values alike, given a fitting collation.
bool is_comparable(Oid type);

// The type is not opaque.
const char* engine_type_name(Oid type);
// The column type that PostgreSQL should declare for a type as DESCRIBE spells it.
const char* declared_type_for(const char* engine_type);

// Text that Trawl casts to engine_type_name(type), whatever the session's settings. NULL if Trawl
// has no such value: a numeric that is NaN or too long, or an array that is not a plain list.
const char* value_text(Oid type, Datum value);
// The same for some value of the type, to plan with.
const char* sample_text(Oid type);

// The digits before and after the point in a numeric's value_text().
void count_digits(const char* number, int* whole, int* scale);
