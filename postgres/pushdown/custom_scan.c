#include "postgres/pushdown/custom_scan.h"

#include <foreign/foreign.h>
#include <nodes/extensible.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <parser/parse_relation.h>

#include "postgres/pushdown/execution.h"
#include "postgres/pushdown/planner.h"
#include "postgres/search/functions.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

typedef struct Keeper {
  Query* outer;
  const Query* block;
} Keeper;

static void keep_entry(const Keeper* keeper, RangeTblEntry* entry) {
  RangeTblEntry* kept = copyObject(entry);
  kept->rtekind = RTE_RELATION;
  kept->subquery = NULL;
  kept->inh = kept->inFromCl = false;
  kept->alias = NULL;
#if PG_VERSION_NUM >= 160000
  if (entry->perminfoindex == 0) {
    return;
  }
  List** permissions = &keeper->outer->rteperminfos;
  *permissions =
      lappend(*permissions, copyObject(getRTEPermissionInfo(keeper->block->rteperminfos, kept)));
  kept->perminfoindex = list_length(*permissions);
#endif
  keeper->outer->rtable = lappend(keeper->outer->rtable, kept);
}

static bool keep_relations(Node* node, Keeper* keeper) {
  if (node == NULL) {
    return false;
  }
  if (!IsA(node, Query)) {
    return expression_tree_walker(node, keep_relations, keeper);
  }
  Keeper inner = {keeper->outer, (Query*)node};
  for_each(RangeTblEntry, entry, inner.block->rtable) {
    // From version 16, a view is a subquery that still has its relation.
    if (entry->rtekind == RTE_RELATION ||
        (entry->rtekind == RTE_SUBQUERY && OidIsValid(entry->relid))) {
      keep_entry(&inner, entry);
    }
  }
  return query_tree_walker((Query*)node, keep_relations, &inner, 0);
}

// Its first argument points to `pushed`. SQL cannot make a value of that type, and plans drop it.
static RangeTblEntry* function_entry(PushedQuery* pushed) {
  const Oid handler =
      GetForeignDataWrapper(GetForeignServer(pushed->remote.server)->fdwid)->fdwhandler;
  Const* pointer =
      makeConst(INTERNALOID, -1, InvalidOid, sizeof(Datum), PointerGetDatum(pushed), false, true);
  FuncExpr* call =
      makeFuncExpr(find_sibling(handler, "trawl_pushed_query", list_make1_oid(INTERNALOID)),
                   RECORDOID, list_concat(list_make1(pointer), pushed->remote.values), InvalidOid,
                   InvalidOid, COERCE_EXPLICIT_CALL);
  call->funcretset = true;

  RangeTblFunction* function = makeNode(RangeTblFunction);
  function->funcexpr = (Node*)call;
  for_each(TargetEntry, output, pushed->original->targetList) {
    if (!output->resjunk) {
      const Node* value = (Node*)output->expr;
      char* name = output->resname != NULL ? output->resname : psprintf("column%d", output->resno);
      function->funccolnames = lappend(function->funccolnames, makeString(name));
      function->funccoltypes = lappend_oid(function->funccoltypes, exprType(value));
      function->funccoltypmods = lappend_int(function->funccoltypmods, exprTypmod(value));
      function->funccolcollations = lappend_oid(function->funccolcollations, exprCollation(value));
      ++function->funccolcount;
    }
  }
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_FUNCTION;
  entry->functions = list_make1(function);
  entry->eref = makeAlias("trawl", copyObject(function->funccolnames));
  entry->inFromCl = true;
  return entry;
}

void read_from_pushed_query(Query* outer, PushedQuery* pushed, bool is_nested) {
  outer->rtable = list_make1(function_entry(pushed));
  Keeper keeper = {outer};
  keep_relations((Node*)pushed->original, &keeper);
  // OFFSET 0 keeps it a subquery, whose rows an UPDATE around it can recheck.
  if (is_nested && outer->limitOffset == NULL) {
    outer->limitOffset = (Node*)makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0),
                                          false, FLOAT8PASSBYVAL);
  }
}

static const RangeTblFunction* function_in(const RangeTblEntry* entry) {
  return linitial(entry->functions);
}

const PushedQuery* pushed_query_of(const RangeTblEntry* entry) {
  if (entry->rtekind != RTE_FUNCTION ||
      !has_role(function_in(entry)->funcexpr, ROLE_PUSHED_QUERY)) {
    return NULL;
  }
  const Const* pointer = linitial(((FuncExpr*)function_in(entry)->funcexpr)->args);
  return IsA(pointer, Const) && pointer->consttype == INTERNALOID && !pointer->constisnull
             ? (PushedQuery*)DatumGetPointer(pointer->constvalue)
             : NULL;
}

static Plan* make_plan(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* targets,
                       List* clauses, List* children) {
  const RangeTblEntry* entry = planner_rt_fetch(rel->relid, root);
  const RangeTblFunction* function = function_in(entry);
  const PushedQuery* pushed = pushed_query_of(entry);

  CustomScan* scan = makeNode(CustomScan);
  scan->methods = &custom_scan_methods;
  scan->flags = path->flags;
  scan->scan.plan.targetlist = targets;
  scan->scan.plan.qual = extract_actual_clauses(clauses, false);
  scan->custom_exprs = list_copy_tail(((FuncExpr*)function->funcexpr)->args, 1);
  scan->custom_private = list_make2(pack_remote_query(&pushed->remote), pushed->original);
  if (reason_for_declining() != NULL) {
    scan->custom_private =
        lappend(scan->custom_private, makeString(pstrdup(reason_for_declining())));
  }
  for (int i = 0; i < function->funccolcount; ++i) {
    const AttrNumber number = (AttrNumber)(i + 1);
    Var* column = makeVar((int)rel->relid, number, list_nth_oid(function->funccoltypes, i),
                          list_nth_int(function->funccoltypmods, i),
                          list_nth_oid(function->funccolcollations, i), 0);
    scan->custom_scan_tlist =
        lappend(scan->custom_scan_tlist, makeTargetEntry((Expr*)column, number, NULL, false));
  }
  return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {"Trawl", make_plan};

static void set_paths(PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
  const PushedQuery* pushed = pushed_query_of(entry);
  if (pushed == NULL) {
    if (next_pathlist_hook != NULL) {
      next_pathlist_hook(root, rel, index, entry);
    }
    return;
  }
  if (pushed->rows > 0) {
    rel->tuples = pushed->rows;
    rel->rows = clamp_row_est(
        rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, NULL));
  }
  CustomPath* path = makeNode(CustomPath);
  path->methods = &path_methods;
  path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->path.pathtype = T_CustomScan;
  path->path.parent = rel;
  path->path.pathtarget = rel->reltarget;
  path->path.parallel_safe = rel->consider_parallel;
  path->path.rows = rel->rows;
  path->path.startup_cost = 100;
  path->path.total_cost = path->path.startup_cost + (rel->tuples * cpu_tuple_cost);
  rel->pathlist = list_make1(path);
}

void install_custom_scan(void) {
  RegisterCustomScanMethods(&custom_scan_methods);
  next_pathlist_hook = set_rel_pathlist_hook;
  set_rel_pathlist_hook = set_paths;
}
