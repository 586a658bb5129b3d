#include "postgres/search/origins.h"

#include "postgres/bridge/engine.h"
#include "postgres/options.h"
#include "postgres/search/functions.h"

typedef struct Level {
  const struct Level* outer;
  Query* query;
} Level;

typedef struct Origin {
  // InvalidOid for anything but a column of a Trawl table.
  Oid table;
  AttrNumber column;
} Origin;

static const Level* level_above(const Level* level, Index count) {
  for (; count > 0; --count) {
    level = level->outer;
  }
  return level;
}

static Origin origin_of(const Level* level, Node* value);

// The output of a set operation has the default analyzer in Trawl too.
static Origin origin_of_output(const Level* outer, Query* query, AttrNumber number) {
  if (query->commandType != CMD_SELECT || query->setOperations != NULL) {
    return (Origin){0};
  }
  return origin_of(&(Level){outer, query},
                   (Node*)get_tle_by_resno(query->targetList, number)->expr);
}

static Origin origin_of(const Level* level, Node* value) {
  check_stack_depth();
  if (value != NULL && IsA(value, RelabelType)) {
    return origin_of(level, (Node*)((RelabelType*)value)->arg);
  }
  if (value == NULL || !IsA(value, Var) || ((Var*)value)->varattno <= 0) {
    return (Origin){0};
  }
  const Var* column = (Var*)value;
  level = level_above(level, column->varlevelsup);
  const RangeTblEntry* entry = rt_fetch(column->varno, level->query->rtable);
  if (entry->rtekind == RTE_RELATION && OidIsValid(trawl_server_of(entry->relid))) {
    return (Origin){entry->relid, column->varattno};
  }
  if (entry->rtekind == RTE_SUBQUERY) {
    return origin_of_output(level, entry->subquery, column->varattno);
  }
  if (entry->rtekind == RTE_JOIN) {
    return origin_of(level, list_nth(entry->joinaliasvars, column->varattno - 1));
  }
#if PG_VERSION_NUM >= 180000
  if (entry->rtekind == RTE_GROUP) {
    return origin_of(level, list_nth(entry->groupexprs, column->varattno - 1));
  }
#endif
  if (entry->rtekind == RTE_CTE) {
    level = level_above(level, entry->ctelevelsup);
    for_each(CommonTableExpr, with, level->query->cteList) {
      if (same_text(with->ctename, entry->ctename)) {
        return origin_of_output(level, (Query*)with->ctequery, column->varattno);
      }
    }
  }
  return (Origin){0};
}

// `searched` is the left side of the predicate, or a part of it.
static Node* marked(const Level* level, Node* predicate, Node* searched) {
  if (IsA(searched, RowExpr)) {
    ListCell* field = NULL;
    foreach (field, ((RowExpr*)searched)->args) {
      lfirst(field) = marked(level, predicate, lfirst(field));
    }
  } else if (is_opclause(searched) && has_role(searched, ROLE_WEIGHT)) {
    List* operands = ((OpExpr*)searched)->args;
    linitial(operands) = marked(level, predicate, linitial(operands));
  }
  const Origin origin = origin_of(level, searched);
  if (!OidIsValid(origin.table)) {
    return searched;
  }
  Const* table = makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(origin.table),
                           false, true);
  Const* column =
      makeConst(INT2OID, -1, InvalidOid, sizeof(int16), Int16GetDatum(origin.column), false, true);
  const Oid mark = find_sibling(function_of(predicate), "trawl_column_of",
                                list_make3_oid(ANYELEMENTOID, REGCLASSOID, INT2OID));
  return (Node*)makeFuncExpr(mark, exprType(searched), list_make3(searched, table, column),
                             exprCollation(searched), InvalidOid, COERCE_EXPLICIT_CALL);
}

static bool mark_within(Node* node, Level* level) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, Query)) {
    Level inner = {level, (Query*)node};
    return query_tree_walker((Query*)node, mark_within, &inner, 0);
  }
  if (has_role(node, ROLE_PREDICATE)) {
    List* operands = is_opclause(node) ? ((OpExpr*)node)->args : ((FuncExpr*)node)->args;
    linitial(operands) = marked(level, node, linitial(operands));
  }
  return expression_tree_walker(node, mark_within, level);
}

void mark_searched_columns(Query* query) {
  mark_within((Node*)query, NULL);
}

// NULL for the default. The options k1 and b change a score, and never a match.
static const char* analyzer_of(Origin origin) {
  const char* name = name_in_warehouse(origin.table);
  if (name == NULL) {
    return NULL;
  }
  List* rows = fetch_texts(
      trawl_server_of(origin.table),
      "SELECT options FROM trawl_indexes, unnest(columns) AS c(name) "
      "WHERE method = 'bm25' AND lower($1) IN (lower(table_name), 'default.' || lower(table_name)) "
      "AND lower(c.name) = lower($2) "
      "AND regexp_replace(options, '(^| )(k1|b)=[^ ]*', '', 'g') <> ''",
      list_make2(pstrdup(name), pstrdup(remote_column_name(origin.table, origin.column))));
  return rows != NIL ? linitial(linitial(rows)) : NULL;
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_column_of);
PGDLLEXPORT Datum trawl_column_of(PG_FUNCTION_ARGS) {
  const Origin origin = {PG_GETARG_OID(1), PG_GETARG_INT16(2)};
  // Once for each place in a plan.
  if (fcinfo->flinfo->fn_extra != NULL) {
    return PG_GETARG_DATUM(0);
  }
  const char* column = get_attname(origin.table, origin.column, true);
  const char* analyzer =
      column != NULL && OidIsValid(trawl_server_of(origin.table)) ? analyzer_of(origin) : NULL;
  if (analyzer != NULL) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("the column \"%s\" of \"%s\" cannot be searched in this part of the query",
                   column, get_rel_name(origin.table)),
            errdetail("PostgreSQL would test the rows itself, without the column's analyzer (%s).",
                      analyzer),
            errhint("Search in a SELECT that has the foreign table in its own FROM."));
  }
  fcinfo->flinfo->fn_extra = fcinfo->flinfo;
  return PG_GETARG_DATUM(0);
}
