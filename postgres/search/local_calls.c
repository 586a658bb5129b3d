// The search functions where PostgreSQL calls them itself: on constants, on the rows of its own
// tables, and on those of Trawl's that have left their scan. Each call is a small query, so the
// meaning is the engine's.

#include "postgres/search/functions.h"

#include <access/htup_details.h>
#include <utils/memutils.h>
#include <utils/typcache.h>

#include "postgres/bridge/arrow_values.h"
#include "postgres/bridge/engine.h"
#include "postgres/bridge/quoting.h"
#include "postgres/search/analyzers.h"
#include "postgres/search/marks.h"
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

// `written` is the expression that gave the text, if that is known.
static const char* with_its_analyzer(const FmgrInfo* call, const char* text, Node* written) {
  if (written != NULL && has_role(written, ROLE_WEIGHT)) {
    written = linitial(arguments_of(written));
  }
  Mark mark;
  if (written == NULL || !read_mark(written, &mark)) {
    return text;
  }
  const Fragment arguments[] = {{text},
                                {quoted_text(evaluate_analyzer(mark.analyzer, call->fn_mcxt))},
                                {quoted_text(mark.name)}};
  return fill_pattern(search_function_of(written)->pattern, arguments);
}

static const char* add_row(const FmgrInfo* call, List** parameters, HeapTupleHeader row,
                           Node* written) {
  List* written_fields = written != NULL && IsA(written, RowExpr) ? ((RowExpr*)written)->args : NIL;
  TupleDesc fields =
      lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
  HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
  StringInfo list = makeStringInfo();
  for (int i = 0; i < fields->natts; ++i) {
    const FormData_pg_attribute* field = TupleDescAttr(fields, i);
    if (!field->attisdropped) {
      NullableDatum value;
      value.value = heap_getattr(&tuple, i + 1, fields, &value.isnull);
      const char* text = add_parameter(parameters, getBaseType(field->atttypid), value);
      Node* source = i < list_length(written_fields) ? list_nth(written_fields, i) : NULL;
      append_item(list, ", ", with_its_analyzer(call, text, source));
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
          errhint("Search and rank in a SELECT that has the foreign table in its own FROM, with a "
                  "query that Trawl can compute."));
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
  const FmgrInfo* call = fcinfo->flinfo;
  for (int i = 0; i < count; ++i) {
    Node* written = i == 0 && function->role == ROLE_PREDICATE && is_predicate(call->fn_expr)
                        ? linitial(arguments_of(call->fn_expr))
                        : NULL;
    arguments[i].sql =
        types[i] == RECORDOID
            ? add_row(call, &parameters, PG_GETARG_HEAPTUPLEHEADER(i), written)
            : with_its_analyzer(call, add_parameter(&parameters, types[i], fcinfo->args[i]),
                                written);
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
