#include "postgres/search/placement.h"

#include <optimizer/clauses.h>
#include <optimizer/pathnode.h>
#include <optimizer/placeholder.h>
#include <optimizer/plancat.h>
#include <rewrite/rewriteManip.h>

#include "postgres/fdw/scan_query.h"
#include "postgres/options.h"
#include "postgres/search/binding.h"
#include "postgres/search/functions.h"
#include "postgres/search/supply.h"

static get_relation_info_hook_type next_relation_info_hook;

static bool is_only_of(Node* expression, Index table) {
  List* columns = pull_vars_of_level(expression, 0);
  for_each(Var, column, columns) {
    if (!IsA(column, Var) || column->varno != (int)table) {
      return false;
    }
  }
  return columns != NIL;
}

// Over a padded row, only a strict call gives the NULL that a placeholder would.
static bool is_strict(Node* node) {
  if (!IsA(node, RowExpr)) {
    return !contain_nonstrict_functions(node);
  }
  return !contain_nonstrict_functions((Node*)((RowExpr*)node)->args);
}

static bool is_about(const Node* call, Index table) {
  const SearchFunction* function = search_function_of(call);
  List* arguments = function != NULL ? arguments_of(call) : NIL;
  if (arguments == NIL) {
    return false;
  }
  switch (function->role) {
    case ROLE_PREDICATE:
      return is_only_of(linitial(arguments), table) && is_strict(linitial(arguments));
    case ROLE_DISTANCE:
      return is_only_of((Node*)arguments, table) && is_strict((Node*)arguments);
    case ROLE_BOUND_SCORE:
    case ROLE_BOUND_SNIPPET:
      return has_role(llast(arguments), ROLE_PREDICATE) &&
             is_only_of(linitial(arguments_of(llast(arguments))), table);
    case ROLE_BUILDER:
    case ROLE_WEIGHT:
    case ROLE_MARK:
    case ROLE_SCORE:
    case ROLE_SNIPPET:
    case ROLE_FUSION:
    case ROLE_PUSHED_QUERY:
      break;
  }
  return false;
}

static bool reads_parameter(Node* node, List* numbers) {
  if (node != NULL && IsA(node, Param)) {
    return ((Param*)node)->paramkind == PARAM_EXEC &&
           list_member_int(numbers, ((Param*)node)->paramid);
  }
  return expression_tree_walker(node, reads_parameter, numbers);
}

void enter_node(ScanWalk* walk, const Node* node) {
  if (IsA(node, SubPlan)) {
    walk->subquery_outputs = list_concat(walk->subquery_outputs, ((const SubPlan*)node)->paramIds);
  }
}

bool is_computed_by_scan(const ScanWalk* walk, Node* call) {
  return is_about(call, walk->table) && !reads_parameter(call, walk->subquery_outputs) &&
         classify_for_scan(walk->query, walk->table, call) != SHIPPED_NEVER;
}

typedef struct Placer {
  PlannerInfo* root;
  ScanWalk walk;
  List* placeholders;
  // Not NIL where the values are those of grouping sets, which may have made any key NULL.
  List* grouping_keys;
} Placer;

static Node* placeholder_for(Node* call, Placer* placer) {
  Relids padding_joins = NULL;
#if PG_VERSION_NUM >= 160000
  // They move from the table's columns to the placeholder.
  call = copyObject(call);
  for_each(Var, column, pull_vars_of_level(call, 0)) {
    if (IsA(column, Var) && column->varno == (int)placer->walk.table) {
      padding_joins = column->varnullingrels;
      column->varnullingrels = NULL;
    }
  }
#endif
  PlaceHolderVar* placeholder = NULL;
  for_each(PlaceHolderVar, known, placer->placeholders) {
    if (equal(known->phexpr, call)) {
      placeholder = known;
    }
  }
  if (placeholder == NULL) {
    placeholder = make_placeholder_expr(placer->root, (Expr*)call,
                                        bms_make_singleton((int)placer->walk.table));
    placer->placeholders = lappend(placer->placeholders, placeholder);
    // A query that comes from another table makes this one the inner side of a nested loop.
    placer->root->hasLateralRTEs |= !is_only_of(call, placer->walk.table);
  }
  placeholder = copyObject(placeholder);
#if PG_VERSION_NUM >= 160000
  placeholder->phnullingrels = padding_joins;
#else
  (void)padding_joins;
#endif
  return (Node*)placeholder;
}

static Node* place_calls(Node* node, Placer* placer) {
  if (node == NULL) {
    return NULL;
  }
  enter_node(&placer->walk, node);
  List* const keys = placer->grouping_keys;
  if (keys != NIL && (IsA(node, Aggref) || IsA(node, GroupingFunc) || list_member(keys, node))) {
    placer->grouping_keys = NIL;
    Node* placed = place_calls(node, placer);
    placer->grouping_keys = keys;
    return placed;
  }
  // Binding has made a snippet NULL where its text is.
  if ((keys == NIL || has_role(node, ROLE_BOUND_SNIPPET)) &&
      is_computed_by_scan(&placer->walk, node) &&
      can_supply(placer->walk.query, placer->walk.table, node)) {
    return placeholder_for(node, placer);
  }
  // Its score is that of its own table, which must see the predicate itself.
  if (has_role(node, ROLE_BOUND_SCORE) || has_role(node, ROLE_BOUND_SNIPPET)) {
    return node;
  }
  return expression_tree_mutator(node, place_calls, placer);
}

// The planner has merged the query's blocks, and has not yet handed out its conditions.
static void on_relation_info(PlannerInfo* root, Oid relation, bool has_children, RelOptInfo* rel) {
  if (next_relation_info_hook != NULL) {
    next_relation_info_hook(root, relation, has_children, rel);
  }
  if (rel->reloptkind != RELOPT_BASEREL || has_children || !OidIsValid(trawl_server_of(relation))) {
    return;
  }
  Query* query = root->parse;
  bind_ranking(query);  // that of an inlined SQL function
  Placer placer = {root, {query, rel->relid}};
  query->jointree = (FromExpr*)place_calls((Node*)query->jointree, &placer);
  if (query->groupingSets != NIL) {
    placer.grouping_keys = get_sortgrouplist_exprs(query->groupClause, root->processed_tlist);
  }
  for_each(TargetEntry, target, root->processed_tlist) {
    target->expr = (Expr*)place_calls((Node*)target->expr, &placer);
  }
  query->havingQual = place_calls(query->havingQual, &placer);
  // A plan for min() or max() alone has been made from the aggregates as they were.
  if (placer.placeholders != NIL && query->hasAggs) {
    fetch_upper_rel(root, UPPERREL_GROUP_AGG, NULL)->pathlist = NIL;
  }
}

void install_search_placement(void) {
  next_relation_info_hook = get_relation_info_hook;
  get_relation_info_hook = on_relation_info;
}
