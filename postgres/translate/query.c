#include "postgres/translate/query.h"

#include <common/string.h>

#include "postgres/bridge/quoting.h"
#include "postgres/translate/collation.h"
#include "postgres/translate/from.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/set_operation.h"

void require_equal_keys(Translator* translator, List* keys, List* targets) {
  for_each(Node, key, get_sortgrouplist_exprs(keys, targets)) {
    require_equality(translator, exprType(key), exprCollation(key));
  }
}

const char* key_expression(Translator* translator, Expr* key) {
  const char* sql = translate_expr(translator, (Node*)key).sql;
  return isdigit((unsigned char)*sql) ? psprintf("CAST(%s AS INTEGER)", sql) : sql;
}

// `listed` is the number of targets that are in the select list.
static const char* key_sql(Translator* translator, const TargetEntry* key, int listed) {
  return key->resno <= listed ? psprintf("%d", key->resno) : key_expression(translator, key->expr);
}

static const char* sort_keys(Translator* translator, List* keys, List* targets, int listed) {
  StringInfo list = makeStringInfo();
  for_each(SortGroupClause, key, keys) {
    const TargetEntry* target = get_sortgroupclause_tle(key, targets);
    const char* sql = key_sql(translator, target, listed);
    append_item(
        list, ", ",
        psprintf("%s %s", sql,
                 sort_direction(translator, (Node*)target->expr, key->sortop, key->nulls_first)));
  }
  return keys != NIL ? psprintf(" ORDER BY %s", list->data) : "";
}

const char* order_clause(Translator* translator, List* keys, List* targets) {
  return sort_keys(translator, keys, targets, 0);
}

static const char* equal_keys(Translator* translator, List* keys, List* targets, int listed) {
  require_equal_keys(translator, keys, targets);
  StringInfo list = makeStringInfo();
  for_each(SortGroupClause, key, keys) {
    append_item(list, ", ", key_sql(translator, get_sortgroupclause_tle(key, targets), listed));
  }
  return list->data;
}

static const char* grouping_sets(Translator* translator, List* sets, List* targets) {
  static const char* const keywords[] = {[GROUPING_SET_EMPTY] = "",
                                         [GROUPING_SET_SIMPLE] = "",
                                         [GROUPING_SET_ROLLUP] = "ROLLUP ",
                                         [GROUPING_SET_CUBE] = "CUBE ",
                                         [GROUPING_SET_SETS] = "GROUPING SETS "};
  StringInfo list = makeStringInfo();
  for_each(GroupingSet, set, sets) {
    StringInfo content = makeStringInfo();
    if (set->kind != GROUPING_SET_SIMPLE) {
      appendStringInfoString(content, grouping_sets(translator, set->content, targets));
    }
    for (int i = 0; set->kind == GROUPING_SET_SIMPLE && i < list_length(set->content); ++i) {
      const TargetEntry* key = get_sortgroupref_tle(list_nth_int(set->content, i), targets);
      append_item(content, ", ", key_expression(translator, key->expr));
    }
    append_item(list, ", ", psprintf("%s(%s)", keywords[set->kind], content->data));
  }
  return list->data;
}

// The keys of grouping sets are sent as expressions, but PostgreSQL tells them apart by place.
static void require_distinct_keys(Translator* translator, Query* query) {
  List* keys = get_sortgrouplist_exprs(query->groupClause, query->targetList);
#if PG_VERSION_NUM >= 180000
  keys = (List*)flatten_group_exprs(NULL, query, (Node*)keys);
#endif
  for_each(Node, key, keys) {
    if (!contain_var_clause(key)) {
      decline(translator, "a constant in a grouping set");
    } else if (list_member(list_copy_head(keys, index_of(key)), key)) {
      decline(translator, "one expression as two keys of grouping sets");
    }
  }
}

static void append_grouping(Translator* translator, StringInfo sql, Query* query, int listed) {
  if (query->groupingSets != NIL) {
    require_equal_keys(translator, query->groupClause, query->targetList);
    require_distinct_keys(translator, query);
    if (query->groupDistinct) {
      decline(translator, "GROUP BY DISTINCT");
    }
    appendStringInfo(sql, " GROUP BY %s",
                     grouping_sets(translator, query->groupingSets, query->targetList));
  } else if (query->groupClause != NIL) {
    appendStringInfo(sql, " GROUP BY %s",
                     equal_keys(translator, query->groupClause, query->targetList, listed));
  } else if (query->hasAggs || query->havingQual != NULL) {
    // There is one group even if no aggregate is left after constants have been folded.
    appendStringInfoString(sql, " GROUP BY ()");
  }
  if (query->havingQual != NULL) {
    appendStringInfo(sql, " HAVING %s", translate_expr(translator, query->havingQual).sql);
  }
}

static void append_limit(Translator* translator, StringInfo sql, Query* query) {
  if (query->limitOffset != NULL) {
    appendStringInfo(sql, " OFFSET %s", translate_expr(translator, query->limitOffset).sql);
  }
  if (query->limitCount != NULL) {
    appendStringInfo(sql,
                     query->limitOption == LIMIT_OPTION_WITH_TIES
                         ? " FETCH FIRST (%s) ROWS WITH TIES"
                         : " LIMIT %s",
                     translate_expr(translator, query->limitCount).sql);
  }
}

// Its own where that is unique, also by Trawl's rules: a text query may name it.
static const char* output_name(const Query* query, const TargetEntry* target) {
  bool is_unique =
      target->resname != NULL && *target->resname != '?' && pg_is_ascii(target->resname);
  for_each(TargetEntry, other, query->targetList) {
    is_unique = is_unique && (other == target || other->resname == NULL ||
                              pg_strcasecmp(other->resname, target->resname) != 0);
  }
  return quoted_name(is_unique ? target->resname : psprintf("?%d", target->resno));
}

static bool is_picked_from_equals(const Query* query, const TargetEntry* target) {
  return (query->distinctClause != NIL && !query->hasDistinctOn) ||
         get_sortgroupref_clause_noerr(target->ressortgroupref, query->groupClause) != NULL;
}

// Gives a block whose SQL is the select list.
static Block translate_outputs(Translator* translator, Query* query, Outputs outputs) {
  Block block = {.columns = palloc(sizeof(Fragment) * list_length(query->targetList))};
  StringInfo values = makeStringInfo();
  StringInfo scales = makeStringInfo();
  for_each(TargetEntry, target, query->targetList) {
    if (target->resjunk || (outputs == OUTPUTS_ANY && query->distinctClause == NIL)) {
      break;
    }
    Fragment column = translate_expr(translator, (Node*)target->expr);
    const char* name = output_name(query, target);
    append_item(values, ", ", psprintf("%s AS %s", column.sql, name));
    column.sql = name;
    column.constant = NULL;
    if (outputs != OUTPUTS_WITH_SCALES || is_picked_from_equals(query, target)) {
      column = with_any_scale(column);
    }
    if (column.scale_kind == SCALE_COMPUTED) {
      const char* scale_name = quoted_name(psprintf("?scale %d", target->resno));
      appendStringInfo(scales, ", %s AS %s", column.shown_scale, scale_name);
      column.shown_scale = scale_name;
    }
    block.columns[block.column_count++] = column;
  }
  block.sql = block.column_count > 0 ? psprintf("%s%s", values->data, scales->data) : "TRUE";
  return block;
}

static Block translate_select(Translator* translator, Query* query, Outputs outputs) {
  const char* from = query->setOperations != NULL ? set_operation_as_source(translator)
                                                  : translate_from(translator, query->jointree);
  Block block = translate_outputs(translator, query, outputs);
  const int listed = block.column_count;
  StringInfo sql = makeStringInfo();
  appendStringInfoString(sql, "SELECT ");
  if (query->distinctClause != NIL) {
    const char* keys = equal_keys(translator, query->distinctClause, query->targetList, listed);
    appendStringInfoString(
        sql, query->hasDistinctOn ? psprintf("DISTINCT ON (%s) ", keys) : "DISTINCT ");
  }
  appendStringInfo(sql, "%s%s%s", block.sql, *from != '\0' ? " FROM " : "", from);
  if (query->jointree->quals != NULL) {
    appendStringInfo(sql, " WHERE %s", translate_expr(translator, query->jointree->quals).sql);
  }
  append_grouping(translator, sql, query, listed);
  appendStringInfoString(sql, sort_keys(translator, query->sortClause, query->targetList, listed));
  append_limit(translator, sql, query);
  block.sql = sql->data;
  return block;
}

Block translate_block(Translator* translator, Query* query, Outputs outputs) {
  check_stack_depth();
  if (query->commandType != CMD_SELECT) {
    decline(translator, "a statement that writes");
  } else if (query->rowMarks != NIL) {
    decline(translator, "FOR UPDATE or FOR SHARE");
  } else if (query->hasTargetSRFs) {
    decline(translator, "a set-returning function in the select list");
  }
  if (translator->objection != NULL) {
    return (Block){""};
  }
  const Scope scope = make_scope(translator->scope, query);
  translator->scope = &scope;
  const char* with = translate_with_clause(translator);
  Block block = translate_select(translator, query, outputs);
  block.sql = psprintf("%s%s", with, block.sql);
  translator->scope = scope.outer;
  return block;
}

Fragment* columns_under(const char* alias, Block block) {
  Fragment* columns = palloc(sizeof(Fragment) * block.column_count);
  for (int i = 0; i < block.column_count; ++i) {
    columns[i] = block.columns[i];
    columns[i].column_name = columns[i].sql;
    columns[i].sql = psprintf("%s.%s", alias, columns[i].sql);
    if (columns[i].scale_kind == SCALE_COMPUTED) {
      columns[i].shown_scale = psprintf("%s.%s", alias, columns[i].shown_scale);
    }
  }
  return columns;
}

const char* translate_query(Query* query, RemoteQuery* out) {
  Translator translator = {0};
  const Block block = translate_block(&translator, query, OUTPUTS_WITH_SCALES);
  int next_scale = block.column_count;
  for (int i = 0; i < block.column_count; ++i) {
    const ScaleKind kind = block.columns[i].scale_kind;
    if (kind == SCALE_LOST) {
      decline(&translator, "numeric precision: the values of output column %d differ in scale",
              i + 1);
    }
    translator.remote.scale_columns =
        lappend_int(translator.remote.scale_columns, kind == SCALE_COMPUTED ? next_scale++ : -1);
  }
  *out = translator.remote;
  out->sql = block.sql;
  return translator.objection;
}
