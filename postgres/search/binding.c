#include "postgres/search/binding.h"

#include <optimizer/prep.h>
#include <utils/fmgroids.h>

#include "postgres/privileges.h"
#include "postgres/search/functions.h"
#include "postgres/search/marks.h"
#include "postgres/translate/conditional.h"

typedef struct Predicates {
  List* found;
  // Those of them that have ANY or ALL, or are otherwise in the test of a subquery.
  List* quantified;
  bool is_negated;
  bool is_in_test;
} Predicates;

static bool negates_its_argument(const Node* node) {
  if (IsA(node, BooleanTest)) {
    const BoolTestType test = ((const BooleanTest*)node)->booltesttype;
    return test == IS_FALSE || test == IS_NOT_TRUE;
  }
  if ((is_opclause(node) || IsA(node, DistinctExpr)) &&
      (function_of(node) == F_BOOLEQ || function_of(node) == F_BOOLNE)) {
    const bool is_unequal = IsA(node, DistinctExpr) || function_of(node) == F_BOOLNE;
    for_each(Const, side, arguments_of(node)) {
      if (IsA(side, Const) && !side->constisnull && DatumGetBool(side->constvalue) == is_unequal) {
        return true;
      }
    }
  }
  return is_notclause(node);
}

static bool collect_predicates(Node* node, Predicates* predicates) {
  if (node == NULL || IsA(node, Query) || IsA(node, NullTest)) {
    return false;
  }
  // The planner made it of a subquery.
  if (IsA(node, JoinExpr) &&
      (((JoinExpr*)node)->jointype == JOIN_SEMI || ((JoinExpr*)node)->jointype == JOIN_ANTI)) {
    return collect_predicates(((JoinExpr*)node)->larg, predicates);
  }
  if (is_predicate(node)) {
    if (!predicates->is_negated) {
      predicates->found = lappend(predicates->found, node);
    }
    if (predicates->is_in_test || IsA(node, ScalarArrayOpExpr)) {
      predicates->quantified = lappend(predicates->quantified, node);
    }
    return false;
  }
  const Predicates outer = *predicates;
  predicates->is_negated ^= negates_its_argument(node);
  predicates->is_in_test |= IsA(node, SubLink) || IsA(node, SubPlan);
  expression_tree_walker(node, collect_predicates, predicates);
  predicates->is_negated = outer.is_negated;
  predicates->is_in_test = outer.is_in_test;
  return false;
}

typedef struct Binder {
  Query* query;
  const Predicates* predicates;
  // Here a value must be the same for all rows of a group.
  bool is_grouped;
} Binder;

#if PG_VERSION_NUM >= 160000
// Adds the outer joins that may pad the table, and returns whether the tree has it.
static bool find_padding_joins(Node* tree, int table, Bitmapset** joins) {
  if (IsA(tree, RangeTblRef)) {
    return ((RangeTblRef*)tree)->rtindex == table;
  }
  if (IsA(tree, FromExpr)) {
    bool has_it = false;
    for_each(Node, item, ((FromExpr*)tree)->fromlist) {
      has_it |= find_padding_joins(item, table, joins);
    }
    return has_it;
  }
  const JoinExpr* join = (JoinExpr*)tree;
  const bool is_left = find_padding_joins(join->larg, table, joins);
  const bool is_right = find_padding_joins(join->rarg, table, joins);
  if ((is_left && (join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL)) ||
      (is_right && (join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL))) {
    *joins = bms_add_member(*joins, join->rtindex);
  }
  return is_left || is_right;
}
#endif

// A copy of a predicate, which may be in an ON, to stand above all joins.
static Node* above_joins(const Binder* binder, const Node* call, Node* predicate) {
  if (list_member_ptr(binder->predicates->quantified, predicate)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("%s() cannot go by a text predicate with ANY, ALL or IN",
                   search_function_of(call)->name),
            errhint("Join the table of queries, or combine them with OR or bool_query()."));
  }
  predicate = copyObject(predicate);
#if PG_VERSION_NUM >= 160000
  for_each(Var, column, pull_vars_of_level(predicate, 0)) {
    if (IsA(column, Var)) {
      find_padding_joins((Node*)binder->query->jointree, column->varno, &column->varnullingrels);
    }
  }
#endif
  return predicate;
}

static Node* bound_call(const Node* call, const char* name, List* arguments) {
  require_execute(function_of(call));
  return (Node*)makeFuncExpr(find_sibling(function_of(call), name, list_make1_oid(ANYOID)),
                             exprType(call), arguments, exprCollation(call), InvalidOid,
                             COERCE_EXPLICIT_CALL);
}

static void require_predicates(const Node* call, List* predicates) {
  if (predicates == NIL) {
    ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
            errmsg("%s() has no text predicate to go by", search_function_of(call)->name),
            errhint("Put one such as body @@@ 'words', not negated, in the WHERE or ON of the same "
                    "SELECT."));
  }
}

// NULL only if both are.
static Node* add_scores(Node* left, Node* right) {
  CoalesceExpr* sum = makeNode(CoalesceExpr);
  sum->coalescetype = FLOAT8OID;
  sum->location = -1;
  sum->args = list_make3(makeFuncExpr(F_FLOAT8PL, FLOAT8OID, list_make2(left, right), InvalidOid,
                                      InvalidOid, COERCE_EXPLICIT_CALL),
                         copyObject(left), copyObject(right));
  return (Node*)sum;
}

static Node* bind_score(const Binder* binder, const Node* call) {
  const Var* row = arguments_of(call) != NIL ? linitial(arguments_of(call)) : NULL;
  if (row != NULL && (!IsA(row, Var) || row->varattno != InvalidAttrNumber)) {
    raise_error(ERRCODE_SYNTAX_ERROR, "score() takes the name or the alias of a table");
  }
  List* scores = NIL;
  for_each(Node, predicate, binder->predicates->found) {
    List* columns = pull_vars_of_level(linitial(arguments_of(predicate)), 0);
    if (row == NULL || (columns != NIL && IsA(linitial(columns), Var) &&
                        linitial_node(Var, columns)->varno == row->varno)) {
      scores = lappend(scores, bound_call(call, "trawl_score_of",
                                          list_make1(above_joins(binder, call, predicate))));
    }
  }
  require_predicates(call, scores);
  // In pairs, since each sum repeats its operands.
  while (list_length(scores) > 1) {
    Node* sum = add_scores(linitial(scores), lsecond(scores));
    scores = lappend(list_copy_tail(scores, 2), sum);
  }
  return linitial(scores);
}

static Node* unless_null(Node* tested, Node* value) {
  NullTest* test = makeNode(NullTest);
  test->arg = copyObject((Expr*)tested);
  test->nulltesttype = IS_NOT_NULL;
  return only_if((Expr*)test, value);
}

static Node* bind_snippet(const Binder* binder, const Node* call) {
  List* arguments = list_copy(arguments_of(call));
  Node* text = linitial(arguments);
#if PG_VERSION_NUM >= 180000
  text = flatten_group_exprs(NULL, binder->query, text);
#endif
  List* shown = pull_vars_of_level(text, 0);
  for_each(Node, predicate, binder->predicates->found) {
    for_each(Var, column, pull_vars_of_level(linitial(arguments_of(predicate)), 0)) {
      if (shown != NIL && IsA(column, Var) && IsA(linitial(shown), Var) &&
          column->varno == linitial_node(Var, shown)->varno) {
        arguments = lappend(arguments, above_joins(binder, call, predicate));
        break;
      }
    }
  }
  require_predicates(call, list_copy_tail(arguments, SNIPPET_ARGUMENTS));
  Node* snippet = bound_call(call, "trawl_snippet_of", arguments);
  // The scan computes it, and knows nothing of the grouping sets that leave the text out.
  return binder->is_grouped && binder->query->groupingSets != NIL
             ? unless_null(linitial(arguments), snippet)
             : snippet;
}

static bool is_group_key(const Query* query, const Node* node) {
  return list_member(get_sortgrouplist_exprs(query->groupClause, query->targetList), node);
}

static Node* bind_calls(Node* node, Binder* binder) {
  if (node == NULL || IsA(node, Query)) {
    return node;
  }
  if (binder->is_grouped &&
      (IsA(node, Aggref) || IsA(node, GroupingFunc) || is_group_key(binder->query, node))) {
    Binder within = {binder->query, binder->predicates};
    return bind_calls(node, &within);
  }
  if (has_role(node, ROLE_SCORE) && binder->is_grouped) {
    raise_error(ERRCODE_GROUPING_ERROR,
                "score() must appear in the GROUP BY clause or be used in an aggregate function");
  }
  return has_role(node, ROLE_SCORE)     ? bind_score(binder, node)
         : has_role(node, ROLE_SNIPPET) ? bind_snippet(binder, node)
                                        : expression_tree_mutator(node, bind_calls, binder);
}

static bool has_unbound_call(Node* node, void* nothing) {
  return node != NULL && !IsA(node, Query) &&
         (has_role(node, ROLE_SCORE) || has_role(node, ROLE_SNIPPET) ||
          expression_tree_walker(node, has_unbound_call, NULL));
}

void bind_ranking(Query* query) {
  if (!query_tree_walker(query, has_unbound_call, NULL, 0)) {
    return;
  }
  Predicates predicates = {0};
  collect_predicates((Node*)query->jointree, &predicates);
  Binder binder = {query, &predicates, query->hasAggs || query->groupClause != NIL};
  query->havingQual = bind_calls(query->havingQual, &binder);
  // The planner may share the entries, and the keys must stay as they are until all are bound.
  List* targets = (List*)bind_calls((Node*)query->targetList, &binder);
  for_each(TargetEntry, target, query->targetList) {
    target->expr = list_nth_node(TargetEntry, targets, index_of(target))->expr;
  }
  binder.is_grouped = false;
  query->jointree = (FromExpr*)bind_calls((Node*)query->jointree, &binder);
#if PG_VERSION_NUM >= 180000
  for_each(RangeTblEntry, entry, query->rtable) {
    entry->groupexprs = (List*)bind_calls((Node*)entry->groupexprs, &binder);
  }
#endif
}
