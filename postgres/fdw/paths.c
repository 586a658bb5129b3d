#include "postgres/fdw/paths.h"

#include <access/stratnum.h>
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <parser/parse_coerce.h>
#include <utils/fmgroids.h>

#include "postgres/bridge/engine.h"
#include "postgres/fdw/callbacks.h"

// In PostgreSQL's units, where passing a row on costs 0.01.
static const Cost cost_of_a_query = 25;
static const Cost cost_of_testing_a_row = 0.0002;
static const Cost cost_of_fetching_a_row = 0.01;

Shipping classify_condition(PlannerInfo* root, const RelOptInfo* rel,
                            const RestrictInfo* condition) {
  // It must not see the rows that a security condition hides.
  if (condition->security_level > rel->baserestrict_min_security && !condition->leakproof) {
    return SHIPPED_NEVER;
  }
  return classify_for_scan(root->parse, rel->relid, (Node*)condition->clause);
}

static double estimate_scan(PlannerInfo* root, const RelOptInfo* rel, List* conditions) {
  const RemoteQuery query =
      make_scan_query(&(ScanRequest){root->parse, rel->relid, NIL, conditions});
  const double rows = estimate_rows(&query);
  if (rows < 0) {
    fetch_texts(query.server, psprintf("EXPLAIN %s", query.sql), NIL);  // raises the cause
  }
  return rows;
}

// Trawl's statistics answer for the conditions that are constant, and PostgreSQL's for the rest.
static void estimate_size(PlannerInfo* root, RelOptInfo* rel, Oid relation) {
  List* constant = NIL;
  List* others = NIL;
  for_each(RestrictInfo, condition, rel->baserestrictinfo) {
    List* clause = list_make1(condition->clause);
    if (classify_condition(root, rel, condition) == SHIPPED_ALWAYS &&
        make_scan_query(&(ScanRequest){root->parse, rel->relid, NIL, clause}).values == NIL) {
      constant = list_concat(constant, clause);
    } else {
      others = lappend(others, condition);
    }
  }
  rel->tuples = estimate_scan(root, rel, NIL);
  const double rows = constant != NIL ? estimate_scan(root, rel, constant) : rel->tuples;
  rel->rows = clamp_row_est(rows * clauselist_selectivity(root, others, 0, JOIN_INNER, NULL));
}

static SortKey* sort_key_for(PlannerInfo* root, const RelOptInfo* rel, const PathKey* pathkey) {
#if PG_VERSION_NUM >= 180000
  const bool is_ascending = pathkey->pk_cmptype == COMPARE_LT;
#else
  const bool is_ascending = pathkey->pk_strategy == BTLessStrategyNumber;
#endif
  for_each(EquivalenceMember, member, pathkey->pk_eclass->ec_members) {
    SortKey* key = palloc(sizeof(SortKey));
    *key = (SortKey){
        member->em_expr,
        get_opfamily_member(pathkey->pk_opfamily, member->em_datatype, member->em_datatype,
                            is_ascending ? BTLessStrategyNumber : BTGreaterStrategyNumber),
        pathkey->pk_nulls_first};
    if (bms_equal(member->em_relids, rel->relids) &&
        can_sort_in_scan(root->parse, rel->relid, key)) {
      return key;
    }
  }
  return NULL;
}

List* sort_keys_for(PlannerInfo* root, const RelOptInfo* rel, List* pathkeys) {
  List* keys = NIL;
  for_each(PathKey, pathkey, pathkeys) {
    SortKey* key = pathkey->pk_eclass->ec_has_volatile ? NULL : sort_key_for(root, rel, pathkey);
    if (key == NULL) {
      return NIL;
    }
    keys = lappend(keys, key);
  }
  return keys;
}

static bool only_orders_and_limits(PlannerInfo* root, const RelOptInfo* rel) {
  const Query* query = root->parse;
  return rel->reloptkind == RELOPT_BASEREL && bms_equal(rel->relids, root->all_baserels) &&
         !query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL &&
         !root->hasHavingQual && !query->hasWindowFuncs && query->distinctClause == NIL &&
         !query->hasTargetSRFs && query->limitOption != LIMIT_OPTION_WITH_TIES;
}

Expr* limit_for(PlannerInfo* root, const RelOptInfo* rel, List* pathkeys) {
  const Query* query = root->parse;
  if (query->limitCount == NULL || !only_orders_and_limits(root, rel) ||
      !pathkeys_contained_in(root->sort_pathkeys, pathkeys)) {
    return NULL;
  }
  for_each(RestrictInfo, condition, rel->baserestrictinfo) {
    if (!condition->pseudoconstant && classify_condition(root, rel, condition) == SHIPPED_NEVER) {
      return NULL;
    }
  }
  Node* limit = query->limitCount;
  // PostgreSQL skips the offset itself. A sum that is NULL, or too large, is no limit.
  if (query->limitOffset != NULL) {
    Const* most = makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(PG_INT64_MAX / 2),
                            false, FLOAT8PASSBYVAL);
    List* terms = NIL;
    for_each(Node, term, list_make2(limit, query->limitOffset)) {
      terms = lappend(terms, makeFuncExpr(F_INT8SMALLER, INT8OID, list_make2(term, most),
                                          InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    }
    limit = eval_const_expressions(root, (Node*)makeFuncExpr(F_INT8PL, INT8OID, terms, InvalidOid,
                                                             InvalidOid, COERCE_EXPLICIT_CALL));
  }
  return classify_for_scan(root->parse, rel->relid, limit) == SHIPPED_ALWAYS ? (Expr*)limit : NULL;
}

static void add_scan_path(PlannerInfo* root, RelOptInfo* rel, double rows, List* pathkeys,
                          Relids outer) {
  const Cost startup = cost_of_a_query + (rel->tuples * cost_of_testing_a_row) +
                       (pathkeys != NIL ? rows * cost_of_testing_a_row : 0);
  const Cost total = startup + (rows * (cost_of_fetching_a_row + cpu_tuple_cost));
#if PG_VERSION_NUM >= 180000
  ForeignPath* path = create_foreignscan_path(root, rel, NULL, rows, 0, startup, total, pathkeys,
                                              outer, NULL, NIL, NIL);
#elif PG_VERSION_NUM >= 170000
  ForeignPath* path = create_foreignscan_path(root, rel, NULL, rows, startup, total, pathkeys,
                                              outer, NULL, NIL, NIL);
#else
  ForeignPath* path =
      create_foreignscan_path(root, rel, NULL, rows, startup, total, pathkeys, outer, NULL, NIL);
#endif
  add_path(rel, &path->path);
}

typedef struct KeySearch {
  Expr* present;
  List* tried;
} KeySearch;

// Accepts one new expression of the table for each search.
static bool is_present_key(PlannerInfo* root, RelOptInfo* rel, EquivalenceClass* equals,
                           EquivalenceMember* member, void* state) {
  KeySearch* search = state;
  if (search->present == NULL && !list_member(search->tried, member->em_expr)) {
    search->present = member->em_expr;
  }
  return equal(search->present, member->em_expr);
}

static List* join_conditions(PlannerInfo* root, RelOptInfo* rel) {
  List* conditions = list_copy(rel->joininfo);
  for (KeySearch search = {0}; rel->has_eclass_joins; search.present = NULL) {
    conditions =
        list_concat(conditions, generate_implied_equalities_for_column(
                                    root, rel, is_present_key, &search, rel->lateral_referencers));
    if (search.present == NULL) {
      break;
    }
    search.tried = lappend(search.tried, search.present);
  }
  return conditions;
}

static void add_paths(PlannerInfo* root, RelOptInfo* rel, Oid relation) {
  add_scan_path(root, rel, rel->rows, NIL, rel->lateral_relids);
  if (sort_keys_for(root, rel, root->query_pathkeys) != NIL) {
    add_scan_path(root, rel, rel->rows, root->query_pathkeys, rel->lateral_relids);
  }
  for_each(RestrictInfo, condition, join_conditions(root, rel)) {
    Relids outer =
        bms_del_member(bms_union(condition->clause_relids, rel->lateral_relids), (int)rel->relid);
    if (!bms_is_empty(outer) && join_clause_is_movable_to(condition, rel) &&
        classify_condition(root, rel, condition) != SHIPPED_NEVER) {
      add_scan_path(root, rel, get_baserel_parampathinfo(root, rel, outer)->ppi_rows, NIL, outer);
    }
  }
}

static bool is_parallel_safe(PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry) {
  return true;
}

void add_path_callbacks(FdwRoutine* routine) {
  routine->GetForeignRelSize = estimate_size;
  routine->GetForeignPaths = add_paths;
  routine->IsForeignScanParallelSafe = is_parallel_safe;
}
