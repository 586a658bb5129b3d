#include "postgres/pushdown/planner.h"

#include <optimizer/planner.h>
#include <tcop/tcopprot.h>
#include <utils/plancache.h>

#include "postgres/options.h"
#include "postgres/privileges.h"
#include "postgres/pushdown/custom_scan.h"
#include "postgres/pushdown/split.h"
#include "postgres/pushdown/unused_with.h"
#include "postgres/search/binding.h"
#include "postgres/search/marks.h"
#include "postgres/settings.h"
#include "postgres/translate/query.h"

static planner_hook_type next_planner_hook;
static const char* present_reason =
    "trawl was loaded after planning began; add it to session_preload_libraries";

const char* reason_for_declining(void) {
  return present_reason;
}

void replan_on_change(bool value, void* extra) {
  if (value != settings.enable_pushdown && IsUnderPostmaster) {
    ResetPlanCache();
  }
}

static bool reads_trawl_table(Node* node, void* nothing) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, RangeTblEntry)) {
    const RangeTblEntry* entry = (RangeTblEntry*)node;
    return entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_FOREIGN_TABLE &&
           OidIsValid(trawl_server_of(entry->relid));
  }
  return IsA(node, Query)
             ? query_tree_walker((Query*)node, reads_trawl_table, NULL, QTW_EXAMINE_RTES_BEFORE)
             : expression_tree_walker(node, reads_trawl_table, NULL);
}

// Gives the reason to decline, or else makes `query` the split's outer query.
static const char* try_split(Query* query, Split split, bool is_nested) {
  PushedQuery* pushed = palloc(sizeof(PushedQuery));
  pushed->original = split.inner;
  const char* objection = translate_query(split.inner, &pushed->remote);
  if (objection != NULL) {
    return objection;
  }
  if (!OidIsValid(pushed->remote.server)) {
    return "no Trawl table is read";
  }
  pushed->rows = estimate_rows(&pushed->remote);
  if (pushed->rows < 0 && (objection = find_objection(&pushed->remote)) != NULL) {
    return psprintf("Trawl cannot run it: %s", objection);
  }
  // Not those of the inner query, which has a sum and a count for an average.
  pushed->remote.functions = functions_called_in((Node*)query);
  read_from_pushed_query(split.outer, pushed, is_nested);
  *query = *split.outer;
  return NULL;
}

static const char* try_pushing(Query* query, bool is_nested) {
  if (query->commandType != CMD_SELECT) {
    return "a statement that writes";
  }
  const char* objection = try_split(query, split_off_nothing(query), is_nested);
  Split split;
  if (objection != NULL && split_off_division(query, &split) &&
      try_split(query, split, is_nested) == NULL) {
    return NULL;
  }
  return objection;
}

// A pushed block takes no conditions from outside, so it should do more than a foreign scan does.
static bool is_worth_pushing(const Query* query, const Query* outer) {
  if (query->hasAggs || query->groupClause != NIL || query->distinctClause != NIL ||
      query->hasWindowFuncs || query->limitCount != NULL) {
    return true;
  }
  const bool joins = query->hasSubLinks || list_length(query->rtable) > 1;
  const FromExpr* from = outer->jointree;
  return joins && from->quals == NULL && list_length(from->fromlist) == 1 &&
         IsA(linitial(from->fromlist), RangeTblRef);
}

typedef struct Descent {
  const Query* outer;
  bool may_push;
} Descent;

static void prepare_declined(Query* query, bool may_push);

static bool visit_nested(Node* node, Descent* descent) {
  if (node == NULL) {
    return false;
  }
  if (!IsA(node, Query)) {
    return expression_tree_walker(node, visit_nested, descent);
  }
  Query* query = (Query*)node;
  if (!descent->may_push || !is_worth_pushing(query, descent->outer) ||
      !reads_trawl_table(node, NULL) || try_pushing(query, true) != NULL) {
    prepare_declined(query, descent->may_push);
  }
  return false;
}

static void prepare_declined(Query* query, bool may_push) {
  bind_ranking(query);
  Descent descent = {query, may_push};
  query_tree_walker(query, visit_nested, &descent, 0);
}

static const char* objection_to_statement(const Query* query, int cursor_options) {
  if (!settings.enable_pushdown) {
    return "trawl.enable_pushdown is off";
  }
#ifdef RESTRICT_RELKIND_FOREIGN_TABLE
  if (restrict_nonsystem_relation_kind & RESTRICT_RELKIND_FOREIGN_TABLE) {
    return "foreign tables are restricted";
  }
#endif
  return cursor_options & CURSOR_OPT_SCROLL ? "a scrollable cursor"
         : query->hasRowSecurity            ? "row security"
         : query->rowMarks != NIL           ? "FOR UPDATE or FOR SHARE"
                                            : NULL;
}

// Gives the reason to decline.
static const char* push_down(Query* query, int cursor_options) {
  const char* reason = objection_to_statement(query, cursor_options);
  const bool may_push = reason == NULL;
  if (may_push) {
    drop_unused_with_queries(query);
  }
  mark_searched_columns(query);
  if (may_push && (reason = try_pushing(query, false)) == NULL) {
    return NULL;
  }
  prepare_declined(query, may_push);
  if (settings.warn_on_decline && settings.enable_pushdown) {
    ereport(WARNING, errmsg("the query is not pushed down to Trawl: %s", reason));
  }
  return reason;
}

static PlannedStmt* plan_statement(Query* query, const char* text, int cursor_options,
                                   ParamListInfo parameters) {
  const char* const outer_reason = present_reason;
  PlannedStmt* plan = NULL;
  PG_TRY();
  {
    if (reads_trawl_table((Node*)query, NULL)) {
      present_reason = push_down(query, cursor_options);
    } else {
      present_reason = "the table is reached through a function or a parent table";
      mark_searched_columns(query);
    }
    plan = (next_planner_hook != NULL ? next_planner_hook : standard_planner)(
        query, text, cursor_options, parameters);
  }
  PG_FINALLY();
  {
    present_reason = outer_reason;
  }
  PG_END_TRY();
  return plan;
}

PlannedStmt* plan_without_pushdown(Query* query, const char* text, ParamListInfo parameters) {
  prepare_declined(query, false);
  return standard_planner(query, text, 0, parameters);
}

void install_planner_hook(void) {
  next_planner_hook = planner_hook;
  planner_hook = plan_statement;
}
