#include "postgres/bridge/types.h"

#include <access/htup_details.h>
#include <common/shortest_dec.h>
#include <utils/array.h>
#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>

#include "postgres/search/functions.h"

typedef struct SharedType {
  Oid type;
  Family family;
  const char* engine_name;
  const char* sample;
} SharedType;

static const SharedType shared_types[] = {
    {BOOLOID, FAMILY_BOOLEAN, "BOOLEAN", "true"},
    {INT2OID, FAMILY_INTEGER, "SMALLINT", "1"},
    {INT4OID, FAMILY_INTEGER, "INTEGER", "1"},
    {INT8OID, FAMILY_INTEGER, "BIGINT", "1"},
    {FLOAT4OID, FAMILY_FLOAT, "REAL", "1"},
    {FLOAT8OID, FAMILY_FLOAT, "DOUBLE", "1"},
    {NUMERICOID, FAMILY_NUMERIC, "NUMERIC", "1"},
    {TEXTOID, FAMILY_TEXT, "TEXT", "text"},
    {VARCHAROID, FAMILY_TEXT, "TEXT", "text"},
    {BYTEAOID, FAMILY_BYTES, "BYTEA", "\\x00"},
    {UUIDOID, FAMILY_UUID, "UUID", "00000000-0000-0000-0000-000000000000"},
    {DATEOID, FAMILY_DATE, "DATE", "2000-01-01"},
    {TIMEOID, FAMILY_TIME, "TIME", "00:00:00"},
    {TIMESTAMPOID, FAMILY_TIMESTAMP, "TIMESTAMP", "2000-01-01"},
    {TIMESTAMPTZOID, FAMILY_TIMESTAMP_TZ, "TIMESTAMPTZ", "2000-01-01"},
    {INTERVALOID, FAMILY_INTERVAL, "INTERVAL", "1 day"},
};
static const SharedType text_query = {InvalidOid, FAMILY_TEXT_QUERY, "STRUCT(text_query TEXT)",
                                      "(\"any(\\\"text\\\")\")"};

static bool is_text_query(Oid type) {
  HeapTuple row = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
  if (!HeapTupleIsValid(row)) {
    return false;
  }
  const Oid input = ((Form_pg_type)GETSTRUCT(row))->typinput;
  ReleaseSysCache(row);
  return is_extension_function(input);
}

static const SharedType* find_shared(Oid type) {
  for (size_t i = 0; i < lengthof(shared_types); ++i) {
    if (shared_types[i].type == type) {
      return &shared_types[i];
    }
  }
  return is_text_query(type) ? &text_query : NULL;
}

Family family_of(Oid type) {
  const SharedType* shared = find_shared(type);
  if (shared != NULL) {
    return shared->family;
  }
  const Oid element = get_element_type(type);
  const bool is_list =
      element != NUMERICOID && find_shared(element) != NULL && get_array_type(element) == type;
  return is_list ? FAMILY_ARRAY : FAMILY_OPAQUE;
}

bool is_comparable(Oid type) {
  const Family family = family_of(type);
  return family != FAMILY_OPAQUE && family != FAMILY_ARRAY && family != FAMILY_TEXT_QUERY;
}

const char* engine_type_name(Oid type) {
  const SharedType* shared = find_shared(type);
  return shared != NULL ? shared->engine_name
                        : psprintf("%s[]", engine_type_name(get_element_type(type)));
}

const char* sample_text(Oid type) {
  const SharedType* shared = find_shared(type);
  return shared != NULL ? shared->sample : NULL;
}

const char* declared_type_for(const char* engine_type) {
  static const char* const widened[][2] = {
      {"TINYINT", "smallint"},
      {"UTINYINT", "smallint"},
      {"USMALLINT", "integer"},
      {"UINTEGER", "bigint"},
      {"UBIGINT", "numeric(20)"},
      {"FLOAT16", "real"},
      {"DOUBLE", "float8"},
      {"TIME(9)", "time"},
      {"TIMESTAMP(9)", "timestamp"},
      {"TIMESTAMPTZ(9)", "timestamptz"},
      {"NULL", "text"},
  };
  const char* bracket = strchr(engine_type, '[');
  if (strncmp(engine_type, "STRUCT(", 7) == 0 || strncmp(engine_type, "MAP(", 4) == 0 ||
      bracket != strrchr(engine_type, '[')) {
    return "jsonb";
  }
  if (bracket != NULL) {
    return psprintf("%s[]", declared_type_for(pnstrdup(engine_type, bracket - engine_type)));
  }
  for (size_t i = 0; i < lengthof(widened); ++i) {
    if (same_text(engine_type, widened[i][0])) {
      return widened[i][1];
    }
  }
  return engine_type;
}

void count_digits(const char* number, int* whole, int* scale) {
  number += strspn(number, "-0");
  *whole = (int)strcspn(number, ".");
  *scale = number[*whole] == '.' ? (int)strlen(number) - *whole - 1 : 0;
}

static const char* numeric_text(Datum value) {
  const char* text = DatumGetCString(DirectFunctionCall1(numeric_out, value));
  int whole = 0;
  int scale = 0;
  count_digits(text, &whole, &scale);
  return strpbrk(text, "NI") == NULL && whole + scale <= MOST_DECIMAL_DIGITS ? text : NULL;
}

static const char* bytes_text(Datum value) {
  const bytea* bytes = DatumGetByteaPP(value);
  char* digits = palloc0((2 * VARSIZE_ANY_EXHDR(bytes)) + 1);
  hex_encode(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes), digits);
  return psprintf("\\x%s", digits);
}

static const char* date_text(DateADT date) {
  if (DATE_NOT_FINITE(date)) {
    return DATE_IS_NOBEGIN(date) ? "-infinity" : "infinity";
  }
  struct pg_tm fields = {0};
  j2date(date + POSTGRES_EPOCH_JDATE, &fields.tm_year, &fields.tm_mon, &fields.tm_mday);
  char* text = palloc(MAXDATELEN + 1);
  EncodeDateOnly(&fields, USE_ISO_DATES, text);
  return text;
}

// The engine's connections are in UTC.
static const char* timestamp_text(Timestamp timestamp) {
  struct pg_tm fields = {0};
  fsec_t fraction = 0;
  if (TIMESTAMP_NOT_FINITE(timestamp)) {
    return TIMESTAMP_IS_NOBEGIN(timestamp) ? "-infinity" : "infinity";
  }
  if (timestamp2tm(timestamp, NULL, &fields, &fraction, NULL, NULL) != 0) {
    return NULL;
  }
  char* text = palloc(MAXDATELEN + 1);
  EncodeDateTime(&fields, fraction, false, 0, NULL, USE_ISO_DATES, text);
  return text;
}

// As an element of a list or a field of a struct.
static const char* nested_text(const char* text) {
  StringInfo out = makeStringInfo();
  appendStringInfoChar(out, '"');
  for (; *text != '\0'; ++text) {
    if (*text == '"' || *text == '\\') {
      appendStringInfoChar(out, '\\');
    }
    appendStringInfoChar(out, *text);
  }
  appendStringInfoChar(out, '"');
  return out->data;
}

static const char* array_text(Datum value) {
  ArrayType* array = DatumGetArrayTypeP(value);
  if (ARR_NDIM(array) > 1 || (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] != 1)) {
    return NULL;
  }
  const Oid type = ARR_ELEMTYPE(array);
  const bool is_bare = family_of(type) == FAMILY_INTEGER || family_of(type) == FAMILY_FLOAT;
  StringInfo elements = makeStringInfo();
  ArrayIterator iterator = array_create_iterator(array, 0, NULL);
  Datum element = 0;
  for (bool is_null = false; array_iterate(iterator, &element, &is_null);) {
    const char* text = is_null ? "NULL" : value_text(type, element);
    if (text == NULL) {
      return NULL;
    }
    append_item(elements, ",", is_null || is_bare ? text : nested_text(text));
  }
  return psprintf("{%s}", elements->data);
}

const char* value_text(Oid type, Datum value) {
  switch (family_of(type)) {
    case FAMILY_OPAQUE:
      return NULL;
    case FAMILY_FLOAT:
      return type == FLOAT4OID ? float_to_shortest_decimal(DatumGetFloat4(value))
                               : double_to_shortest_decimal(DatumGetFloat8(value));
    case FAMILY_NUMERIC:
      return numeric_text(value);
    case FAMILY_BYTES:
      return bytes_text(value);
    case FAMILY_DATE:
      return date_text(DatumGetDateADT(value));
    case FAMILY_TIMESTAMP:
    case FAMILY_TIMESTAMP_TZ:
      return timestamp_text(DatumGetTimestamp(value));
    case FAMILY_INTERVAL: {
      const Interval* interval = DatumGetIntervalP(value);
      // Beyond this, it does not fit Arrow's nanoseconds.
      if (interval->time > PG_INT64_MAX / 1000 || interval->time < PG_INT64_MIN / 1000) {
        return NULL;
      }
      return psprintf("%d months %d days " INT64_FORMAT " microseconds", interval->month,
                      interval->day, interval->time);
    }
    case FAMILY_TEXT_QUERY:
      return psprintf("(%s)", nested_text(TextDatumGetCString(value)));
    case FAMILY_ARRAY:
      return array_text(value);
    case FAMILY_BOOLEAN:
    case FAMILY_INTEGER:
    case FAMILY_TEXT:
    case FAMILY_UUID:
    case FAMILY_TIME:
      break;
  }
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &output, &is_varlena);
  return OidOutputFunctionCall(output, value);
}
