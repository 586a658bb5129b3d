#include "postgres/search/origins.h"

#include <catalog/pg_inherits.h>
#include <nodes/pathnodes.h>
#include <optimizer/clauses.h>

#include "postgres/options.h"
#include "postgres/pushdown/custom_scan.h"

typedef struct Trace {
  Origins* found;
  // The outputs of queries that have been followed: as the value itself, and as an operand.
  List** followed;
  const Level* level;
  // What is being followed is only an operand of the value.
  bool is_operand;
} Trace;

static bool follow(Node* value, Trace* trace);

const Level* level_above(const Level* level, Index count) {
  for (; level != NULL && count > 0; --count) {
    level = level->outer;
  }
  return level;
}

// NULL if it has no such item. The planner empties lists that it is done with.
static void* item_at(List* list, int number) {
  return number >= 1 && number <= list_length(list) ? list_nth(list, number - 1) : NULL;
}

static void follow_table(const RangeTblEntry* entry, AttrNumber number, const Trace* trace) {
  const char* name = get_attname(entry->relid, number, true);
  if (name == NULL) {
    return;
  }
  List* tables = entry->inh && has_subclass(entry->relid)
                     ? find_all_inheritors(entry->relid, AccessShareLock, NULL)
                     : list_make1_oid(entry->relid);
  Origins* found = trace->found;
  found->has_other_corpus |= list_length(tables) > 1;
  for (int i = 0; i < list_length(tables); ++i) {
    const Oid table = list_nth_oid(tables, i);
    if (!OidIsValid(trawl_server_of(table))) {
      continue;
    }
    found->involves_trawl = true;
    if (!trace->is_operand) {
      found->tables = lappend_oid(found->tables, table);
      found->columns = lappend_int(found->columns, get_attnum(table, name));
    }
  }
}

static void follow_output(Query* query, AttrNumber number, Trace trace);

// INTERSECT and EXCEPT give rows of their left side.
static void follow_branches(Node* operand, AttrNumber number, const Trace* trace) {
  check_stack_depth();
  if (IsA(operand, RangeTblRef)) {
    const int index = ((RangeTblRef*)operand)->rtindex;
    follow_output(rt_fetch(index, trace->level->query->rtable)->subquery, number, *trace);
    return;
  }
  const SetOperationStmt* operation = (SetOperationStmt*)operand;
  follow_branches(operation->larg, number, trace);
  if (operation->op == SETOP_UNION) {
    follow_branches(operation->rarg, number, trace);
  }
}

static bool keeps_its_rows(const Query* query) {
  List* from = query->jointree->fromlist;
  return query->jointree->quals == NULL && query->groupClause == NIL &&
         query->distinctClause == NIL && list_length(from) == 1 && IsA(linitial(from), RangeTblRef);
}

// The query is within the trace's level.
static void follow_output(Query* query, AttrNumber number, Trace trace) {
  if (query == NULL) {
    return;
  }
  TargetEntry* output = get_tle_by_resno(
      query->commandType == CMD_SELECT ? query->targetList : query->returningList, number);
  List** followed = &trace.followed[trace.is_operand ? 1 : 0];
  if (output == NULL || list_member_ptr(*followed, output)) {
    return;
  }
  *followed = lappend(*followed, output);
  const Level level = {trace.level, query};
  trace.level = &level;
  if (query->setOperations != NULL) {
    trace.found->has_other_corpus = true;
    follow_branches(query->setOperations, number, &trace);
    return;
  }
  const int known = list_length(trace.found->tables);
  follow((Node*)output->expr, &trace);
  // A computed text is ranked among the rows of the subquery.
  const bool is_computed = list_length(trace.found->tables) == known;
  trace.found->has_other_corpus |= is_computed && !keeps_its_rows(query);
}

// The query that the planner will put in the function's place, if any.
static Query* body_of(const RangeTblEntry* entry, const Level* level) {
  const PushedQuery* pushed = pushed_query_of(entry);
  if (pushed != NULL) {
    return pushed->original;
  }
  PlannerInfo* root = makeNode(PlannerInfo);
  root->glob = makeNode(PlannerGlobal);
  root->parse = level->query;
  RangeTblEntry* copy = copyObject(unconstify(RangeTblEntry*, entry));
  copy->functions = (List*)eval_const_expressions(NULL, (Node*)copy->functions);
  return inline_set_returning_function(root, copy);
}

static void follow_with_query(const RangeTblEntry* entry, AttrNumber number, Trace trace) {
  trace.level = entry->self_reference ? NULL : level_above(trace.level, entry->ctelevelsup);
  for_each(CommonTableExpr, with, trace.level != NULL ? trace.level->query->cteList : NIL) {
    if (same_text(with->ctename, entry->ctename)) {
      follow_output((Query*)with->ctequery, number, trace);
    }
  }
}

static void follow_column(const Var* column, Trace trace) {
  trace.level = level_above(trace.level, column->varlevelsup);
  const RangeTblEntry* entry =
      trace.level != NULL ? item_at(trace.level->query->rtable, column->varno) : NULL;
  const AttrNumber number = column->varattno;
  if (entry == NULL || number <= 0) {
    return;
  }
  if (entry->rtekind == RTE_RELATION) {
    follow_table(entry, number, &trace);
  } else if (entry->rtekind == RTE_SUBQUERY) {
    follow_output(entry->subquery, number, trace);
  } else if (entry->rtekind == RTE_FUNCTION) {
    follow_output(body_of(entry, trace.level), number, trace);
  } else if (entry->rtekind == RTE_CTE) {
    follow_with_query(entry, number, trace);
  } else if (entry->rtekind == RTE_JOIN) {
    follow(item_at(entry->joinaliasvars, number), &trace);
  } else if (entry->rtekind == RTE_VALUES) {
    trace.found->has_other_corpus = true;
    for_each(List, row, entry->values_lists) {
      follow(item_at(row, number), &trace);
    }
  }
#if PG_VERSION_NUM >= 180000
  if (entry->rtekind == RTE_GROUP) {
    follow(item_at(entry->groupexprs, number), &trace);
  }
#endif
}

// The operand of a node that leaves a text as it is, and else NULL.
static Node* unchanged_operand(Node* node) {
  if (IsA(node, ArrayCoerceExpr) && IsA(((ArrayCoerceExpr*)node)->elemexpr, RelabelType)) {
    return (Node*)((ArrayCoerceExpr*)node)->arg;
  }
  if (IsA(node, CoalesceExpr) && list_length(((CoalesceExpr*)node)->args) == 1) {
    return linitial(((CoalesceExpr*)node)->args);
  }
  return IsA(node, RelabelType)   ? (Node*)((RelabelType*)node)->arg
         : IsA(node, CollateExpr) ? (Node*)((CollateExpr*)node)->arg
                                  : NULL;
}

static bool follow(Node* value, Trace* trace) {
  check_stack_depth();
  if (value == NULL || IsA(value, Query)) {
    return false;
  }
  Trace inner = *trace;
  if (IsA(value, Var)) {
    follow_column((Var*)value, inner);
  } else if (IsA(value, PlaceHolderVar)) {
    // The levels of its columns count from here too.
    follow((Node*)((PlaceHolderVar*)value)->phexpr, &inner);
  } else if (IsA(value, SubLink) && ((SubLink*)value)->subLinkType == EXPR_SUBLINK) {
    follow_output((Query*)((SubLink*)value)->subselect, 1, inner);
  } else if (unchanged_operand(value) != NULL) {
    follow(unchanged_operand(value), &inner);
  } else {
    inner.is_operand = true;
    expression_tree_walker(value, follow, &inner);
  }
  return false;
}

Origins find_origins(const Level* level, Node* value) {
  Origins found = {0};
  List* followed[] = {NIL, NIL};
  follow(value, &(Trace){&found, followed, level});
  return found;
}
