#include "postgres/pushdown/split.h"

#include <optimizer/tlist.h>
#include <rewrite/rewriteManip.h>

#include "postgres/pushdown/quotients.h"
#include "postgres/search/functions.h"

typedef struct Cutter {
  // The inner query's outputs so far.
  List* outputs;
  // If it groups, its keys and aggregates are outputs. If not, columns are.
  bool inner_groups;
  List* group_keys;
} Cutter;

static Node* add_output(Cutter* cutter, Node* expression) {
  TargetEntry* output = tlist_member((Expr*)expression, cutter->outputs);
  if (output == NULL) {
    output = makeTargetEntry((Expr*)expression, (AttrNumber)(list_length(cutter->outputs) + 1),
                             NULL, false);
    cutter->outputs = lappend(cutter->outputs, output);
  }
  return (Node*)makeVarFromTargetEntry(1, output);
}

// Only what cannot fail for a row that a CASE around it would have turned away moves inside, and
// what PostgreSQL could not compute.
static Node* cut(Node* node, Cutter* cutter) {
  if (node == NULL) {
    return NULL;
  }
  const bool is_of_group = IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc) ||
                           list_member(cutter->group_keys, node);
  if (IsA(node, Var) || IsA(node, SubLink) || search_function_of(node) != NULL ||
      (cutter->inner_groups && is_of_group)) {
    return add_output(cutter, node);
  }
  return expression_tree_mutator(node, cut, cutter);
}

static void clear_grouping(Query* query) {
  query->hasAggs = query->hasWindowFuncs = query->groupDistinct = false;
  query->groupClause = query->groupingSets = query->windowClause = NIL;
  query->havingQual = NULL;
}

static void clear_ordering(Query* query) {
  query->distinctClause = query->sortClause = NIL;
  query->hasDistinctOn = false;
  query->limitCount = query->limitOffset = NULL;
  query->limitOption = LIMIT_OPTION_COUNT;
}

// A copy whose FROM is entry 1.
static Query* make_outer(const Query* query, List* conditions) {
  Query* outer = palloc(sizeof(Query));
  *outer = *query;
  RangeTblRef* source = makeNode(RangeTblRef);
  source->rtindex = 1;
  outer->jointree = makeFromExpr(list_make1(source),
                                 conditions != NIL ? (Node*)make_ands_explicit(conditions) : NULL);
  outer->rtable = outer->cteList = outer->targetList = outer->rowMarks = NIL;
  outer->setOperations = NULL;
  outer->hasSubLinks = outer->hasRecursive = outer->hasTargetSRFs = false;
#if PG_VERSION_NUM >= 160000
  outer->rteperminfos = NIL;
#endif
#if PG_VERSION_NUM >= 180000
  outer->hasGroupRTE = false;
#endif
  return outer;
}

static void add_target(Query* outer, TargetEntry* original, Node* expression) {
  TargetEntry* target = flatCopyTargetEntry(original);
  target->expr = (Expr*)expression;
  outer->targetList = lappend(outer->targetList, target);
}

Split split_off_nothing(Query* query) {
  Split split = {copyObject(query), make_outer(query, NIL)};
  clear_grouping(split.outer);
  clear_ordering(split.outer);
  for_each(TargetEntry, target, query->targetList) {
    if (!target->resjunk) {
      add_target(split.outer, target, (Node*)makeVarFromTargetEntry(1, target));
    }
  }
  return split;
}

static List* conjuncts_of(Node* condition) {
  if (!is_andclause(condition)) {
    return condition != NULL ? list_make1(condition) : NIL;
  }
  List* conjuncts = NIL;
  for_each(Node, part, ((BoolExpr*)condition)->args) {
    conjuncts = list_concat(conjuncts, conjuncts_of(part));
  }
  return conjuncts;
}

// Takes the conjuncts with a quotient out of the condition.
static List* take_quotients(Node** condition) {
  List* kept = NIL;
  List* taken = NIL;
  for_each(Node, conjunct, conjuncts_of(*condition)) {
    List** list = has_quotient(conjunct) ? &taken : &kept;
    *list = lappend(*list, conjunct);
  }
  *condition = kept != NIL ? (Node*)make_ands_explicit(kept) : NULL;
  return taken;
}

static bool keys_have_quotient(const Query* query, List* keys) {
  return has_quotient((Node*)get_sortgrouplist_exprs(keys, query->targetList));
}

static bool aggregates_quotient(Node* node, void* nothing) {
  if (node == NULL || IsA(node, Query)) {
    return false;
  }
  return IsA(node, Aggref) || IsA(node, WindowFunc)
             ? has_quotient(node)
             : expression_tree_walker(node, aggregates_quotient, NULL);
}

static bool divides_before_grouping(const Query* query) {
  for_each(WindowClause, window, query->windowClause) {
    if (has_quotient(query->havingQual) || keys_have_quotient(query, window->partitionClause) ||
        keys_have_quotient(query, window->orderClause)) {
      return true;
    }
  }
  return has_quotient(query->jointree->quals) || keys_have_quotient(query, query->groupClause) ||
         aggregates_quotient((Node*)query->targetList, NULL) ||
         aggregates_quotient(query->havingQual, NULL);
}

// The inner query joins and filters, and the outer does the rest.
static bool split_rows(Query* inner, Query** outer) {
#if PG_VERSION_NUM >= 180000
  if (inner->hasGroupRTE) {
    return false;
  }
#endif
  List* conditions = take_quotients(&inner->jointree->quals);
  // A subquery may be about groups, and score() needs its predicates in its own block.
  if (contains_search((Node*)conditions) || checkExprHasSubLink((Node*)inner->targetList) ||
      checkExprHasSubLink(inner->havingQual)) {
    return false;
  }
  Cutter cutter = {0};
  *outer = make_outer(inner, (List*)cut((Node*)conditions, &cutter));
  (*outer)->targetList = (List*)cut((Node*)inner->targetList, &cutter);
  (*outer)->havingQual = cut(inner->havingQual, &cutter);
  inner->targetList = cutter.outputs;
  clear_grouping(inner);
  clear_ordering(inner);
  return true;
}

// The inner query groups too, and orders and limits unless that takes a quotient.
static void split_outputs(Query* inner, Query** outer) {
  const bool groups = inner->hasAggs || inner->groupClause != NIL || inner->groupingSets != NIL ||
                      inner->havingQual != NULL;
  List* conditions = take_quotients(&inner->havingQual);
  Cutter cutter = {NIL, true, get_sortgrouplist_exprs(inner->groupClause, inner->targetList)};
  *outer = make_outer(inner, (List*)cut((Node*)conditions, &cutter));
  clear_grouping(*outer);
  const bool inner_orders = conditions == NIL && !keys_have_quotient(inner, inner->sortClause) &&
                            !keys_have_quotient(inner, inner->distinctClause);
  clear_ordering(inner_orders ? *outer : inner);
  inner->hasAggs = groups;

  List* keys = NIL;
  for_each(TargetEntry, target, inner->targetList) {
    Node* value = (Node*)target->expr;
    if (!target->resjunk || !inner_orders) {
      add_target(*outer, target,
                 has_quotient(value) ? cut(value, &cutter) : add_output(&cutter, value));
    }
    if (target->ressortgroupref != 0 && !has_quotient(value)) {
      keys = lappend(keys, target);
    }
  }
  inner->targetList = cutter.outputs;
  for_each(TargetEntry, key, keys) {
    TargetEntry* output = tlist_member(key->expr, cutter.outputs);
    if (output != NULL && output->ressortgroupref == 0) {
      output->ressortgroupref = key->ressortgroupref;
    } else {
      key->resjunk = true;
      key->resno = (AttrNumber)(list_length(inner->targetList) + 1);
      inner->targetList = lappend(inner->targetList, key);
    }
  }
}

bool split_off_division(Query* query, Split* out) {
  if (query->setOperations != NULL || query->hasTargetSRFs || query->rowMarks != NIL ||
      checkExprHasSubLink(query->limitCount) || checkExprHasSubLink(query->limitOffset)) {
    return false;
  }
  Query* inner = out->inner = copyObject(query);
#if PG_VERSION_NUM >= 180000
  // With grouping sets the entry must stay: the planner learns from it which keys may be NULL, and
  // would otherwise test HAVING before grouping.
  if (inner->hasGroupRTE && inner->groupingSets == NIL) {
    inner->targetList = (List*)flatten_group_exprs(NULL, inner, (Node*)inner->targetList);
    inner->havingQual = flatten_group_exprs(NULL, inner, inner->havingQual);
    inner->rtable = list_delete_last(inner->rtable);
    inner->hasGroupRTE = false;
  }
#endif
  inner->targetList = (List*)expose_quotients((Node*)inner->targetList);
  inner->havingQual = expose_quotients(inner->havingQual);
  inner->jointree->quals = expose_quotients(inner->jointree->quals);
  if (divides_before_grouping(inner)) {
    return split_rows(inner, &out->outer);
  }
  if (!has_quotient((Node*)inner->targetList) && !has_quotient(inner->havingQual)) {
    return false;
  }
  split_outputs(inner, &out->outer);
  return true;
}
