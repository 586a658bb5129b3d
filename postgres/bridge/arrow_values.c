#include "postgres/bridge/arrow_values.h"

#include <math.h>
#include <mb/pg_wchar.h>
#include <utils/array.h>
#include <utils/date.h>
#include <utils/json.h>
#include <utils/numeric.h>
#include <utils/timestamp.h>
#include <utils/uuid.h>

#include "postgres/bridge/types.h"

typedef struct ArrowArray ArrowArray;
typedef struct ArrowSchema ArrowSchema;

// `slot` includes the array's offset, and is not NULL.
typedef Datum (*Decode)(ValueReader* reader, const ArrowArray* array, int64 slot);

struct ValueReader {
  const ArrowSchema* schema;
  Decode decode;
  Oid decoded_type;
  // A decimal's scale, a fixed list's width, or the ticks in a microsecond.
  int measure;
  List* children;

  Oid type;
  int32 typmod;
  FmgrInfo output;
  FmgrInfo input;
  Oid input_parameter;
};

#define VALUES(Type) ((const Type*)array->buffers[1])
#define DECODER(name) static Datum name(ValueReader* reader, const ArrowArray* array, int64 slot)

enum { DAYS_FROM_1970_TO_2000 = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE };

static bool bit_at(const void* bits, int64 slot) {
  return (((const uint8*)bits)[slot / 8] >> (slot % 8) & 1) != 0;
}

DECODER(decode_boolean) {
  return BoolGetDatum(bit_at(array->buffers[1], slot));
}

#define NUMBER_DECODER(name, Stored, as_datum) \
  DECODER(name) {                              \
    return as_datum(VALUES(Stored)[slot]);     \
  }
NUMBER_DECODER(decode_int8, int8, Int16GetDatum)
NUMBER_DECODER(decode_int16, int16, Int16GetDatum)
NUMBER_DECODER(decode_int32, int32, Int32GetDatum)
NUMBER_DECODER(decode_int64, int64, Int64GetDatum)
NUMBER_DECODER(decode_uint8, uint8, Int16GetDatum)
NUMBER_DECODER(decode_uint16, uint16, Int32GetDatum)
NUMBER_DECODER(decode_uint32, uint32, Int64GetDatum)
NUMBER_DECODER(decode_float32, float, Float4GetDatum)
NUMBER_DECODER(decode_float64, double, Float8GetDatum)

DECODER(decode_float16) {
  const int bits = VALUES(uint16)[slot];
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? ldexpf((float)fraction, -24)
                                     : ldexpf((float)(fraction + 1024), exponent - 25);
  return Float4GetDatum(bits >> 15 != 0 ? -size : size);
}

static Datum make_numeric(__int128 unscaled, int scale) {
  if (unscaled == (int64)unscaled) {
    return NumericGetDatum(int64_div_fast_to_numeric((int64)unscaled, scale));
  }
  const int64 e18 = INT64CONST(1000000000000000000);
  const __int128 size = unscaled < 0 ? -unscaled : unscaled;
  const char* text =
      psprintf("%s%lld%018lld%018llde-%d", unscaled < 0 ? "-" : "", (long long)(size / e18 / e18),
               (long long)(size / e18 % e18), (long long)(size % e18), scale);
  return DirectFunctionCall3(numeric_in, CStringGetDatum(text), 0, Int32GetDatum(-1));
}

DECODER(decode_uint64) {
  return make_numeric(VALUES(uint64)[slot], 0);
}

DECODER(decode_decimal) {
  __int128 unscaled = 0;
  memcpy(&unscaled, VALUES(char) + (slot * sizeof(unscaled)), sizeof(unscaled));
  return make_numeric(unscaled, reader->measure);
}

static const char* bytes_at(const ArrowArray* array, int64 slot, int* size) {
  *size = VALUES(int32)[slot + 1] - VALUES(int32)[slot];
  return *size > 0 ? (const char*)array->buffers[2] + VALUES(int32)[slot] : "";
}

DECODER(decode_bytes) {
  int size = 0;
  const char* bytes = bytes_at(array, slot, &size);
  return PointerGetDatum(cstring_to_text_with_len(bytes, size));
}

DECODER(decode_text) {
  int size = 0;
  const char* utf8 = bytes_at(array, slot, &size);
  // This also refuses the zero byte, which Trawl's text may hold.
  const char* converted = pg_any_to_server(utf8, size, PG_UTF8);
  return PointerGetDatum(converted == utf8 ? cstring_to_text_with_len(utf8, size)
                                           : cstring_to_text(converted));
}

DECODER(decode_uuid) {
  pg_uuid_t* uuid = palloc(sizeof(pg_uuid_t));
  *uuid = VALUES(pg_uuid_t)[slot];
  return UUIDPGetDatum(uuid);
}

DECODER(decode_date) {
  const int32 days = VALUES(int32)[slot];
  if (days == PG_INT32_MAX || days <= -PG_INT32_MAX) {
    return DateADTGetDatum(days > 0 ? DATEVAL_NOEND : DATEVAL_NOBEGIN);
  }
  if (!IS_VALID_DATE((int64)days - DAYS_FROM_1970_TO_2000)) {
    raise_error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "date out of range");
  }
  return DateADTGetDatum(days - DAYS_FROM_1970_TO_2000);
}

DECODER(decode_time) {
  return TimeADTGetDatum(VALUES(int64)[slot] / reader->measure);
}

DECODER(decode_timestamp) {
  const int64 ticks = VALUES(int64)[slot];
  if (ticks == PG_INT64_MAX || ticks <= -PG_INT64_MAX) {
    return TimestampGetDatum(ticks > 0 ? DT_NOEND : DT_NOBEGIN);
  }
  const int64 microseconds = (ticks / reader->measure) - (ticks % reader->measure < 0 ? 1 : 0);
  const int64 shift = DAYS_FROM_1970_TO_2000 * USECS_PER_DAY;
  if (microseconds < MIN_TIMESTAMP + shift) {
    raise_error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "timestamp out of range");
  }
  return TimestampGetDatum(microseconds - shift);
}

DECODER(decode_interval) {
  typedef struct {
    int32 months;
    int32 days;
    int64 nanoseconds;
  } Stored;
  const Stored stored = VALUES(Stored)[slot];
  Interval* interval = palloc(sizeof(Interval));
  *interval = (Interval){stored.nanoseconds / 1000, stored.days, stored.months};
  return IntervalPGetDatum(interval);
}

// The rows of the child array that make up a list or a map.
static int64 first_element(const ValueReader* reader, const ArrowArray* array, int64 slot) {
  return reader->schema->format[1] == 'w' ? slot * reader->measure : VALUES(int32)[slot];
}

DECODER(decode_array) {
  ValueReader* element = linitial(reader->children);
  const int64 first = first_element(reader, array, slot);
  int count = (int)(first_element(reader, array, slot + 1) - first);
  Datum* values = palloc(sizeof(Datum) * count);
  bool* nulls = palloc(sizeof(bool) * count);
  for (int i = 0; i < count; ++i) {
    const NullableDatum value = read_value(element, array->children[0], first + i);
    values[i] = value.value;
    nulls[i] = value.isnull;
  }
  int16 length = 0;
  bool by_value = false;
  char alignment = 0;
  get_typlenbyvalalign(element->type, &length, &by_value, &alignment);
  int lower_bound = 1;
  return PointerGetDatum(construct_md_array(values, nulls, 1, &count, &lower_bound, element->type,
                                            length, by_value, alignment));
}

DECODER(decode_only_field) {
  return read_value(linitial(reader->children), array->children[0], slot).value;
}

// The reader gives its layout's own type.
static void append_json(StringInfo out, ValueReader* reader, const ArrowArray* array, int64 row) {
  const NullableDatum value = read_value(reader, array, row);
  if (value.isnull) {
    appendStringInfoString(out, "null");
    return;
  }
  const Oid type = reader->type;
  const Family family = family_of(type);
  const char* text =
      family == FAMILY_TIMESTAMP || family == FAMILY_TIMESTAMP_TZ || family == FAMILY_DATE
          ? JsonEncodeDateTime(NULL, value.value, type, NULL)
          : OutputFunctionCall(&reader->output, value.value);
  const bool is_number = family == FAMILY_INTEGER || family == FAMILY_NUMERIC ||
                         (family == FAMILY_FLOAT && strpbrk(text, "NI") == NULL);
  if (type == BOOLOID) {
    appendStringInfoString(out, DatumGetBool(value.value) ? "true" : "false");
  } else if (is_number || type == JSONOID) {
    appendStringInfoString(out, text);
  } else {
    escape_json(out, text);
  }
}

static void begin_member(StringInfo members, const char* name) {
  appendStringInfoString(members, members->len > 0 ? ", " : "");
  if (name != NULL) {
    escape_json(members, name);
    appendStringInfoString(members, ": ");
  }
}

DECODER(decode_list_as_json) {
  StringInfo members = makeStringInfo();
  const int64 end = first_element(reader, array, slot + 1);
  for (int64 row = first_element(reader, array, slot); row < end; ++row) {
    begin_member(members, NULL);
    append_json(members, linitial(reader->children), array->children[0], row);
  }
  return CStringGetTextDatum(psprintf("[%s]", members->data));
}

DECODER(decode_struct_as_json) {
  StringInfo members = makeStringInfo();
  for_each(ValueReader, field, reader->children) {
    const char* name = field->schema->name;
    begin_member(members, pg_any_to_server(name, (int)strlen(name), PG_UTF8));
    append_json(members, field, array->children[index_of(field)], slot);
  }
  return CStringGetTextDatum(psprintf("{%s}", members->data));
}

DECODER(decode_map_as_json) {
  List* parts = ((ValueReader*)linitial(reader->children))->children;
  ValueReader* key = linitial(parts);
  const ArrowArray* entries = array->children[0];
  StringInfo members = makeStringInfo();
  for (int64 row = VALUES(int32)[slot]; row < VALUES(int32)[slot + 1]; ++row) {
    const NullableDatum name = read_value(key, entries->children[0], entries->offset + row);
    begin_member(members, name.isnull ? "null" : OutputFunctionCall(&key->output, name.value));
    append_json(members, lsecond(parts), entries->children[1], entries->offset + row);
  }
  return CStringGetTextDatum(psprintf("{%s}", members->data));
}

typedef struct Layout {
  // A prefix of Arrow's format.
  const char* format;
  Decode decode;
  Oid type;
  int measure;
} Layout;

static const Layout layouts[] = {
    {"n", NULL, TEXTOID},
    {"b", decode_boolean, BOOLOID},
    {"c", decode_int8, INT2OID},
    {"s", decode_int16, INT2OID},
    {"i", decode_int32, INT4OID},
    {"l", decode_int64, INT8OID},
    {"C", decode_uint8, INT2OID},
    {"S", decode_uint16, INT4OID},
    {"I", decode_uint32, INT8OID},
    {"L", decode_uint64, NUMERICOID},
    {"e", decode_float16, FLOAT4OID},
    {"f", decode_float32, FLOAT4OID},
    {"g", decode_float64, FLOAT8OID},
    {"d:", decode_decimal, NUMERICOID},
    {"u", decode_text, TEXTOID},
    {"z", decode_bytes, BYTEAOID},
    {"w:16", decode_uuid, UUIDOID},
    {"tdD", decode_date, DATEOID},
    {"ttu", decode_time, TIMEOID, 1},
    {"ttn", decode_time, TIMEOID, 1000},
    {"tsu:UTC", decode_timestamp, TIMESTAMPTZOID, 1},
    {"tsn:UTC", decode_timestamp, TIMESTAMPTZOID, 1000},
    {"tsu:", decode_timestamp, TIMESTAMPOID, 1},
    {"tsn:", decode_timestamp, TIMESTAMPOID, 1000},
    {"tin", decode_interval, INTERVALOID},
    {"+l", decode_list_as_json, JSONOID},
    {"+w:", decode_list_as_json, JSONOID},
    {"+s", decode_struct_as_json, JSONOID},
    {"+m", decode_map_as_json, JSONOID},
};

static ValueReader* reader_of_layout(const ArrowSchema* schema) {
  for (const Layout* layout = layouts; layout < layouts + lengthof(layouts); ++layout) {
    if (strncmp(schema->format, layout->format, strlen(layout->format)) == 0) {
      ValueReader* reader = palloc(sizeof(ValueReader));
      *reader = (ValueReader){schema, layout->decode, layout->type, layout->measure};
      if (sscanf(schema->format, "d:%*d,%d", &reader->measure) != 1) {
        sscanf(schema->format, "+w:%d", &reader->measure);
      }
      return reader;
    }
  }
  elog(ERROR, "Trawl exported the unknown Arrow format \"%s\"", schema->format);
}

// With InvalidOid, the reader gives its layout's own type.
ValueReader* make_value_reader(const ArrowSchema* schema, Oid type, int32 typmod) {
  check_stack_depth();
  ValueReader* reader = reader_of_layout(schema);
  Oid child_type = InvalidOid;
  if (reader->decode == decode_list_as_json && OidIsValid(get_element_type(type))) {
    reader->decode = decode_array;
    reader->decoded_type = type;
    child_type = get_element_type(type);
  } else if (reader->decode == decode_struct_as_json && family_of(type) == FAMILY_TEXT_QUERY) {
    reader->decode = decode_only_field;
    reader->decoded_type = type;
  } else if (reader->decoded_type == TEXTOID && type == VARCHAROID) {
    reader->decoded_type = type;
  }
  for (int64 i = 0; i < schema->n_children; ++i) {
    reader->children =
        lappend(reader->children, make_value_reader(schema->children[i], child_type, typmod));
  }
  reader->type = OidIsValid(type) ? type : reader->decoded_type;
  reader->typmod = typmod;

  Oid function = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(reader->decoded_type, &function, &is_varlena);
  fmgr_info(function, &reader->output);
  getTypeInputInfo(reader->type, &function, &reader->input_parameter);
  fmgr_info(function, &reader->input);
  return reader;
}

NullableDatum read_value(ValueReader* reader, const ArrowArray* array, int64 row) {
  const int64 slot = array->offset + row;
  if (reader->decode == NULL || (array->buffers[0] != NULL && !bit_at(array->buffers[0], slot))) {
    return (NullableDatum){.isnull = true};
  }
  const Datum value = reader->decode(reader, array, slot);
  if (reader->decoded_type == reader->type) {
    return (NullableDatum){value};
  }
  return (NullableDatum){InputFunctionCall(&reader->input,
                                           OutputFunctionCall(&reader->output, value),
                                           reader->input_parameter, reader->typmod)};
}

// Plans are drawn with the characters from U+2500 on, which most encodings lack.
DECODER(decode_text_without_lines) {
  int size = 0;
  const char* utf8 = bytes_at(array, slot, &size);
  StringInfo plain = makeStringInfo();
  for (int i = 0; i < size; ++i) {
    const bool is_line = i + 2 < size && memcmp(utf8 + i, "\xE2\x94", 2) == 0;
    appendStringInfoChar(plain, !is_line ? utf8[i] : utf8[i + 2] == '\x80' ? '-' : '|');
    i += is_line ? 2 : 0;
  }
  return CStringGetTextDatum(pg_any_to_server(plain->data, plain->len, PG_UTF8));
}

char* read_as_text(const ArrowSchema* schema, const ArrowArray* array, int64 row) {
  ValueReader* reader = make_value_reader(schema, TEXTOID, -1);
  if (reader->decode == decode_text && GetDatabaseEncoding() != PG_UTF8) {
    reader->decode = decode_text_without_lines;
  }
  const NullableDatum value = read_value(reader, array, row);
  return value.isnull ? NULL : TextDatumGetCString(value.value);
}
