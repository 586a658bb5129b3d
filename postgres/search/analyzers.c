#include "postgres/search/analyzers.h"

#include <lib/ilist.h>
#include <utils/array.h>
#include <utils/datum.h>

#include "postgres/bridge/engine.h"
#include "postgres/bridge/quoting.h"
#include "postgres/options.h"
#include "postgres/search/functions.h"

// What trawl_analyzer_of() has given for these arguments. The scans of all partitions share it.
typedef struct Answer {
  dlist_node link;
  MemoryContextCallback cleanup;
  MemoryContext execution;
  Datum tables;
  Datum columns;
  const char* options;
} Answer;

static dlist_head answers = DLIST_STATIC_INIT(answers);

static Const* array_constant(Datum* elements, int count, Oid type) {
  ArrayType* array = type == INT2OID
                         ? construct_array(elements, count, type, 2, true, TYPALIGN_SHORT)
                         : construct_array(elements, count, type, 4, true, TYPALIGN_INT);
  return makeConst(get_array_type(type), -1, InvalidOid, -1, PointerGetDatum(array), false, false);
}

Node* make_analyzer(Oid sibling, const Origins* origins) {
  const int count = list_length(origins->tables);
  if (count == 0) {
    return (Node*)makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(""), false, false);
  }
  Datum* tables = palloc(sizeof(Datum) * count);
  Datum* columns = palloc(sizeof(Datum) * count);
  for (int i = 0; i < count; ++i) {
    tables[i] = ObjectIdGetDatum(list_nth_oid(origins->tables, i));
    columns[i] = Int16GetDatum((int16)list_nth_int(origins->columns, i));
  }
  const Oid lookup =
      find_sibling(sibling, "trawl_analyzer_of", list_make2_oid(REGCLASSARRAYOID, INT2ARRAYOID));
  List* arguments = list_make2(array_constant(tables, count, REGCLASSOID),
                               array_constant(columns, count, INT2OID));
  return (Node*)makeFuncExpr(lookup, TEXTOID, arguments, InvalidOid, InvalidOid,
                             COERCE_EXPLICIT_CALL);
}

bool is_analyzer_lookup(const Node* node) {
  if (!is_funcclause(node) || !is_extension_function(function_of(node)) ||
      !same_text(get_func_name(function_of(node)), "trawl_analyzer_of")) {
    return false;
  }
  for_each(Const, argument, ((const FuncExpr*)node)->args) {
    if (!IsA(argument, Const) || argument->constisnull) {
      return false;
    }
  }
  return true;
}

// Gives the options, and the same without k1 and b, which never change a match. Both are NULL for
// what a view of the warehouse computes.
static List* ask_engine(Oid table, AttrNumber column) {
  const Oid server = trawl_server_of(table);
  if (!OidIsValid(server) || column <= 0 || get_attname(table, column, true) == NULL) {
    raise_error(ERRCODE_WRONG_OBJECT_TYPE, "column %d of relation %u is not in a Trawl table",
                column, table);
  }
  const char* sql = psprintf(
      "SELECT options, regexp_replace(options, '(^| )(k1|b)=[^ ]*', '', 'g') "
      "FROM (SELECT analyzer_of((SELECT %s FROM %s LIMIT 0)) AS options)",
      quoted_name(remote_column_name(table, column)), source_sql(table));
  return linitial(fetch_texts(server, sql, NIL));
}

static const char* describe(const char* options) {
  return *options != '\0' ? psprintf("'%s'", options) : "the default";
}

static const char* common_analyzer(ArrayType* tables, ArrayType* columns) {
  ArrayIterator each_table = array_create_iterator(tables, 0, NULL);
  ArrayIterator each_column = array_create_iterator(columns, 0, NULL);
  // Only then can it be scored.
  const bool is_alone = ArrayGetNItems(ARR_NDIM(tables), ARR_DIMS(tables)) == 1;
  const char* common = NULL;
  Oid first = InvalidOid;
  NullableDatum table;
  NullableDatum column;
  while (array_iterate(each_table, &table.value, &table.isnull) &&
         array_iterate(each_column, &column.value, &column.isnull)) {
    List* answer = ask_engine(DatumGetObjectId(table.value), DatumGetInt16(column.value));
    const char* options = is_alone ? linitial(answer) : lsecond(answer);
    if (common == NULL) {
      common = options;
      first = DatumGetObjectId(table.value);
    } else if (options != NULL && !same_text(options, common)) {
      ereport(ERROR, errcode(ERRCODE_COLLATION_MISMATCH),
              errmsg("the searched text comes from columns with different analyzers: %s in \"%s\" "
                     "and %s in \"%s\"",
                     describe(common), get_rel_name(first), describe(options),
                     get_rel_name(DatumGetObjectId(table.value))),
              errhint("Search each table by itself, or give their indexes the same options."));
    }
  }
  return common != NULL ? common : "";
}

static void forget(void* answer) {
  dlist_delete(&((Answer*)answer)->link);
}

static const char* look_up(Datum tables, Datum columns, MemoryContext execution) {
  dlist_iter each;
  dlist_foreach(each, &answers) {
    const Answer* answer = dlist_container(Answer, link, each.cur);
    if (answer->execution == execution && datumIsEqual(answer->tables, tables, false, -1) &&
        datumIsEqual(answer->columns, columns, false, -1)) {
      return answer->options;
    }
  }
  const char* options = common_analyzer(DatumGetArrayTypeP(tables), DatumGetArrayTypeP(columns));
  MemoryContext outer = MemoryContextSwitchTo(execution);
  Answer* answer = palloc(sizeof(Answer));
  *answer = (Answer){.cleanup = {forget, answer},
                     .execution = execution,
                     .tables = datumCopy(tables, false, -1),
                     .columns = datumCopy(columns, false, -1),
                     .options = pstrdup(options)};
  MemoryContextSwitchTo(outer);
  dlist_push_head(&answers, &answer->link);
  MemoryContextRegisterResetCallback(execution, &answer->cleanup);
  return answer->options;
}

const char* evaluate_analyzer(const Node* analyzer, MemoryContext execution) {
  if (IsA(analyzer, Const)) {
    return TextDatumGetCString(((const Const*)analyzer)->constvalue);
  }
  List* arguments = ((const FuncExpr*)analyzer)->args;
  return look_up(linitial_node(Const, arguments)->constvalue,
                 lsecond_node(Const, arguments)->constvalue, execution);
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_analyzer_of);
PGDLLEXPORT Datum trawl_analyzer_of(PG_FUNCTION_ARGS) {
  PG_RETURN_TEXT_P(
      cstring_to_text(look_up(PointerGetDatum(PG_GETARG_ARRAYTYPE_P(0)),
                              PointerGetDatum(PG_GETARG_ARRAYTYPE_P(1)), fcinfo->flinfo->fn_mcxt)));
}
