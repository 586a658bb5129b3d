// The search functions where PostgreSQL calls them itself: on constants, and on the rows of its own
// tables. Each call is a small query, so the meaning is the engine's.

#include "postgres/search/functions.h"

#include <access/htup_details.h>
#include <utils/memutils.h>
#include <utils/typcache.h>

#include "postgres/bridge/arrow_values.h"
#include "postgres/bridge/engine.h"
#include "postgres/translate/calls.h"

static const char* add_parameter(List** parameters, Oid type, NullableDatum value) {
  const char* text = value.isnull ? NULL : value_text(type, value.value);
  if (family_of(type) == FAMILY_OPAQUE || (text == NULL && !value.isnull)) {
    raise_error(ERRCODE_DATATYPE_MISMATCH, "Trawl cannot search this value of type %s",
                format_type_be(type));
  }
  *parameters = lappend(*parameters, unconstify(char*, text));
  return psprintf("CAST($%d AS %s)", list_length(*parameters), engine_type_name(type));
}

static const char* add_row(List** parameters, HeapTupleHeader row) {
  TupleDesc fields =
      lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
  HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
  StringInfo list = makeStringInfo();
  for (int i = 0; i < fields->natts; ++i) {
    const FormData_pg_attribute* field = TupleDescAttr(fields, i);
    if (!field->attisdropped) {
      NullableDatum value;
      value.value = heap_getattr(&tuple, i + 1, fields, &value.isnull);
      append_item(list, ", ", add_parameter(parameters, getBaseType(field->atttypid), value));
    }
  }
  return psprintf("(%s)", list->data);
}

static NullableDatum compute(const char* expression, List* parameters, Oid type) {
  MemoryContext outer = CurrentMemoryContext;
  MemoryContext own = AllocSetContextCreate(outer, "Trawl call", ALLOCSET_SMALL_SIZES);
  MemoryContextSwitchTo(own);
  Rows* rows = NULL;
  const struct ArrowArray* batch = NULL;
  raise_failure(try_start(connect_engine(InvalidOid, TopMemoryContext),
                          psprintf("SELECT %s", expression), parameters, &rows));
  raise_failure(try_next_batch(rows, &batch));
  ValueReader* reader = make_value_reader(schema_of(rows)->children[0], type, -1);
  MemoryContextSwitchTo(outer);
  const NullableDatum result = read_value(reader, batch->children[0], 0);
  MemoryContextDelete(own);
  return result;
}

static void refuse(const SearchFunction* function) {
  if (function->role == ROLE_FUSION) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("rrf() works only in a query block that is pushed down whole"),
            errhint("EXPLAIN says why this one is not. A subquery can be pushed down by itself."));
  }
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("score() and snippet() need a text predicate on a Trawl table"),
          errhint("Search the columns of one foreign table, with a query that Trawl can compute."));
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_call);
PGDLLEXPORT Datum trawl_call(PG_FUNCTION_ARGS) {
  const SearchFunction* function = find_search_function(fcinfo->flinfo->fn_oid);
  if (function == NULL) {
    raise_error(ERRCODE_UNDEFINED_FUNCTION, "a function of the extension trawl has been renamed");
  }
  // A weight changes a score, and never a match.
  if (function->role == ROLE_WEIGHT) {
    return PG_GETARG_DATUM(0);
  }
  if (function->role > ROLE_DISTANCE) {
    refuse(function);
  }
  Oid* types = NULL;
  int count = 0;
  const Oid type = get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
  List* parameters = NIL;
  Fragment* arguments = palloc(sizeof(Fragment) * count);
  for (int i = 0; i < count; ++i) {
    arguments[i].sql = types[i] == RECORDOID
                           ? add_row(&parameters, PG_GETARG_HEAPTUPLEHEADER(i))
                           : add_parameter(&parameters, types[i], fcinfo->args[i]);
  }
  const NullableDatum result =
      compute(fill_pattern(function->pattern, arguments), parameters, type);
  fcinfo->isnull = result.isnull;
  return result.value;
}

// A text_query holds the engine's text form. In a literal, a zero byte and the words follow, since
// the definition of a view is dumped with its literals' output, and must be read back the same.
PGDLLEXPORT PG_FUNCTION_INFO_V1(text_query_in);
PGDLLEXPORT Datum text_query_in(PG_FUNCTION_ARGS) {
  char* words = PG_GETARG_CSTRING(0);
  const Datum query = compute("(match($1)).text_query", list_make1(words), TEXTOID).value;
  StringInfo literal = makeStringInfo();
  appendStringInfoString(literal, TextDatumGetCString(query));
  appendStringInfoChar(literal, '\0');
  appendStringInfoString(literal, words);
  PG_RETURN_TEXT_P(cstring_to_text_with_len(literal->data, literal->len));
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(text_query_out);
PGDLLEXPORT Datum text_query_out(PG_FUNCTION_ARGS) {
  const text* stored = PG_GETARG_TEXT_PP(0);
  const char* query = text_to_cstring(stored);
  const size_t size = strlen(query);
  PG_RETURN_CSTRING(size < VARSIZE_ANY_EXHDR(stored) ? pstrdup(query + size + 1) : query);
}
