#include "postgres/fdw/scan_query.h"

#include <optimizer/clauses.h>

#include "postgres/options.h"
#include "postgres/privileges.h"
#include "postgres/search/functions.h"
#include "postgres/translate/collation.h"
#include "postgres/translate/from.h"
#include "postgres/translate/query.h"

static Translator* scan_translator(Query* query, Index table) {
  Scope* scope = palloc(sizeof(Scope));
  *scope = make_scope(NULL, query);
  Translator* translator = palloc(sizeof(Translator));
  *translator = (Translator){.scope = scope, .scanned_table = table};
  scope->sources[table].alias =
      make_name(translator, rt_fetch(table, query->rtable)->eref->aliasname);
  return translator;
}

Shipping classify_for_scan(Query* query, Index table, Node* expression) {
  // The planner offers the query's sort keys, also those that are computed after the scan.
  if (contain_agg_clause(expression) || contain_window_function(expression)) {
    return SHIPPED_NEVER;
  }
  Translator* translator = scan_translator(query, table);
  translate_expr(translator, expression);
  if (translator->objection != NULL || translator->remote.may_overflow) {
    return SHIPPED_NEVER;
  }
  // A search has no other way to run, so such a value is an error there.
  if (contains_search(expression) && !translator->remote.needs_utc) {
    return SHIPPED_ALWAYS;
  }
  bool is_certain = !translator->remote.needs_utc;
  for_each(Node, value, translator->remote.values) {
    const Family family = family_of(exprType(value));
    is_certain &= family != FAMILY_NUMERIC && family != FAMILY_ARRAY && family != FAMILY_INTERVAL;
  }
  return is_certain                    ? SHIPPED_ALWAYS
         : contains_search(expression) ? SHIPPED_NEVER
                                       : SHIPPED_IF_BOUND;
}

static const char* sort_key_sql(Translator* translator, const SortKey* key) {
  const char* value = key_expression(translator, key->value);
  return psprintf(
      "%s %s", value,
      sort_direction(translator, (Node*)key->value, key->sort_operator, key->nulls_first));
}

bool can_sort_in_scan(Query* query, Index table, const SortKey* key) {
  Translator* translator = scan_translator(query, table);
  sort_key_sql(translator, key);
  return translator->objection == NULL &&
         classify_for_scan(query, table, (Node*)key->value) == SHIPPED_ALWAYS;
}

// The layer's WHERE holds its predicates once each, and drops no row that the conditions keep.
// Those that are conditions themselves move into it, so that an index can rank them.
static const char* layer_condition(Translator* translator, const RankingLayer* layer,
                                   List** conditions) {
  StringInfo required = makeStringInfo();
  StringInfo optional = makeStringInfo();
  for_each(Node, predicate, layer->predicates) {
    const char* sql = translate_expr(translator, predicate).sql;
    const bool is_required = list_member(*conditions, makeString(pstrdup(sql)));
    *conditions = list_delete(*conditions, makeString(pstrdup(sql)));
    append_item(is_required ? required : optional, is_required ? " AND " : " OR ", sql);
  }
  if (optional->len > 0) {
    append_item(required, " AND ", psprintf("(%s OR TRUE)", optional->data));
  }
  return required->data;
}

// `conditions` are String nodes.
static const char* from_and_where(Translator* translator, Oid relation, List* conditions) {
  const char* alias = translator->scope->sources[translator->scanned_table].alias;
  const char* source = psprintf("%s AS %s", source_sql(relation), alias);
  for_each(RankingLayer, layer, translator->ranking_layers) {
    source = psprintf("(SELECT *, %s FROM %s WHERE %s) AS %s", layer->outputs->data, source,
                      layer_condition(translator, layer, &conditions), alias);
  }
  StringInfo where = makeStringInfo();
  for_each(String, condition, conditions) {
    append_item(where, " AND ", strVal(condition));
  }
  return psprintf("FROM %s%s%s", source, where->len > 0 ? " WHERE " : "", where->data);
}

RemoteQuery make_scan_query(const ScanRequest* request) {
  Translator* translator = scan_translator(request->query, request->table);
  const Oid relation = rt_fetch(request->table, request->query->rtable)->relid;
  const char* outputs =
      request->outputs != NIL ? translate_list(translator, request->outputs) : "TRUE";
  List* conditions = NIL;
  for_each(Node, condition, request->conditions) {
    conditions =
        lappend(conditions, makeString(pstrdup(translate_expr(translator, condition).sql)));
  }
  List* computed = list_concat_copy(request->outputs, request->conditions);
  StringInfo ending = makeStringInfo();
  for_each(SortKey, key, request->sort_keys) {
    computed = lappend(computed, key->value);
    appendStringInfo(ending, "%s %s", index_of(key) == 0 ? " ORDER BY" : ",",
                     sort_key_sql(translator, key));
  }
  if (request->limit != NULL) {
    appendStringInfo(ending, " LIMIT %s", translate_expr(translator, (Node*)request->limit).sql);
  }
  const char* from = from_and_where(translator, relation, conditions);
  if (translator->objection != NULL) {
    elog(ERROR, "a foreign scan cannot do its part: %s", translator->objection);
  }
  RemoteQuery remote = translator->remote;
  remote.server = trawl_server_of(relation);
  remote.functions = functions_called_in((Node*)computed);
  remote.sql = psprintf("SELECT %s %s%s", outputs, from, ending->data);
  return remote;
}
