#include "postgres/pushdown/quotients.h"

#include <rewrite/rewriteManip.h>
#include <utils/fmgroids.h>

#include "postgres/search/functions.h"

static bool is_or_has_quotient(Node* node, void* nothing) {
  return node != NULL && !IsA(node, Query) &&
         (((is_opclause(node) || is_funcclause(node)) && function_of(node) == F_NUMERIC_DIV) ||
          expression_tree_walker(node, is_or_has_quotient, NULL));
}

bool has_quotient(Node* expression) {
  return is_or_has_quotient(expression, NULL);
}

// InvalidOid unless it is the average of exact numbers.
static Oid sum_for(Oid average) {
  switch (average) {
    case F_AVG_INT2:
      return F_SUM_INT2;
    case F_AVG_INT4:
      return F_SUM_INT4;
    case F_AVG_INT8:
      return F_SUM_INT8;
    case F_AVG_NUMERIC:
      return F_SUM_NUMERIC;
    default:
      return InvalidOid;
  }
}

static Node* numeric_function(Oid function, List* arguments) {
  return (Node*)makeFuncExpr(function, NUMERICOID, arguments, InvalidOid, InvalidOid,
                             COERCE_EXPLICIT_CALL);
}

// The same call of another aggregate, as a numeric.
static Node* call_instead(Node* average, Oid function) {
  Node* call = copyObject(average);
  const Oid type = get_func_rettype(function);
  if (IsA(call, Aggref)) {
    ((Aggref*)call)->aggfnoid = function;
    ((Aggref*)call)->aggtype = type;
  } else {
    ((WindowFunc*)call)->winfnoid = function;
    ((WindowFunc*)call)->wintype = type;
  }
  return type == NUMERICOID ? call : numeric_function(F_NUMERIC_INT8, list_make1(call));
}

static bool gives_one_row(const Query* query) {
  return query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL &&
         query->havingQual == NULL && query->limitCount == NULL && query->limitOffset == NULL &&
         query->sortClause == NIL && query->distinctClause == NIL && !query->hasWindowFuncs &&
         !query->hasTargetSRFs;
}

typedef struct Hoist {
  SubLink* link;
  bool has_failed;
} Hoist;

// Gives each aggregate a copy of the subquery.
static Node* hoist_out(Node* node, Hoist* hoist) {
  if (node == NULL) {
    return NULL;
  }
  if (IsA(node, Aggref) && ((Aggref*)node)->agglevelsup == 0) {
    SubLink* link = copyObject(hoist->link);
    linitial_node(TargetEntry, ((Query*)link->subselect)->targetList)->expr = (Expr*)node;
    return (Node*)link;
  }
  if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, SubLink) || IsA(node, GroupingFunc)) {
    hoist->has_failed = true;
    return node;
  }
  return expression_tree_mutator(node, hoist_out, hoist);
}

static Node* expose_in_subquery(SubLink* link) {
  const Query* query = (Query*)link->subselect;
  if (link->subLinkType != EXPR_SUBLINK || !gives_one_row(query)) {
    return (Node*)link;
  }
  Node* value = expose_quotients((Node*)linitial_node(TargetEntry, query->targetList)->expr);
  Hoist hoist = {link, !has_quotient(value) || contain_volatile_functions((Node*)link)};
  value = hoist_out(value, &hoist);
  return hoist.has_failed ? (Node*)link : value;
}

static Node* expose(Node* node, void* nothing) {
  if (node == NULL || IsA(node, Query)) {
    return node;
  }
  node = expression_tree_mutator(node, expose, NULL);
  if (IsA(node, SubLink)) {
    return expose_in_subquery((SubLink*)node);
  }
  const Oid sum = IsA(node, Aggref)       ? sum_for(((Aggref*)node)->aggfnoid)
                  : IsA(node, WindowFunc) ? sum_for(((WindowFunc*)node)->winfnoid)
                                          : InvalidOid;
  // With no rows the sum is NULL, so nothing is divided by zero.
  return OidIsValid(sum)
             ? numeric_function(F_NUMERIC_DIV, list_make2(call_instead(node, sum),
                                                          call_instead(node, F_COUNT_ANY)))
             : node;
}

Node* expose_quotients(Node* expression) {
  return expose(expression, NULL);
}
