#include "postgres/bridge/remote_query.h"

#include <commands/explain.h>
#include <executor/executor.h>
#include <pgtime.h>

#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#include <commands/explain_state.h>
#endif

#include "postgres/bridge/engine.h"
#include "postgres/bridge/types.h"
#include "postgres/search/analyzers.h"

List* pack_remote_query(const RemoteQuery* query) {
  List* packed = list_make5(list_make1_oid(query->server), makeString(pstrdup(query->sql)),
                            query->scale_columns, makeBoolean(query->may_overflow),
                            makeBoolean(query->needs_utc));
  return lappend(packed, query->functions);
}

RemoteQuery* unpack_remote_query(List* packed, List* values) {
  RemoteQuery* query = palloc(sizeof(RemoteQuery));
  *query = (RemoteQuery){.server = linitial_oid(linitial(packed)),
                         .sql = strVal(lsecond(packed)),
                         .values = values,
                         .scale_columns = lthird(packed),
                         .may_overflow = boolVal(lfourth(packed)),
                         .needs_utc = boolVal(list_nth(packed, 4)),
                         .functions = llast(packed)};
  return query;
}

bool session_is_in_utc(void) {
  long offset = 0;
  return pg_get_timezone_offset(session_timezone, &offset) && offset == 0;
}

static List* sample_parameters(const RemoteQuery* query) {
  List* parameters = NIL;
  for_each(Node, value, query->values) {
    const char* sample = is_analyzer_lookup(value) ? "" : sample_text(exprType(value));
    parameters = lappend(parameters, unconstify(char*, sample));
  }
  return parameters;
}

double estimate_rows(const RemoteQuery* query) {
  static const char label[] = "[estimate: ";
  List* lines = NIL;
  // The outer query keeps the user's text off the first line.
  const char* sql = psprintf("EXPLAIN SELECT 1 FROM (%s)", query->sql);
  if (try_fetch_texts(query->server, sql, sample_parameters(query), &lines) != NULL) {
    return -1;
  }
  const char* estimate = strstr(linitial(linitial(lines)), label);
  return estimate != NULL ? clamp_row_est(strtod(estimate + strlen(label), NULL)) : 1;
}

const char* find_objection(const RemoteQuery* query) {
  List* nulls = NIL;
  while (list_length(nulls) < list_length(query->values)) {
    nulls = lappend(nulls, NULL);
  }
  List* columns = NIL;
  const Failure* failure =
      try_fetch_texts(query->server, psprintf("DESCRIBE %s", query->sql), nulls, &columns);
  return failure != NULL ? failure->message : NULL;
}

// Only a statement's own parameters are known without running anything.
static List* parameters_before_running(const RemoteQuery* query, EState* estate,
                                       StringInfo assumed) {
  List* parameters = sample_parameters(query);
  for_each(Node, value, query->values) {
    if (IsA(value, Param) && ((Param*)value)->paramkind == PARAM_EXTERN &&
        estate->es_param_list_info != NULL) {
      bool is_null = false;
      ExprState* state = ExecInitExprWithParams((Expr*)value, estate->es_param_list_info);
      const Datum known =
          ExecEvalExprSwitchContext(state, GetPerTupleExprContext(estate), &is_null);
      lfirst(list_nth_cell(parameters, index_of(value))) =
          is_null ? NULL : unconstify(char*, value_text(exprType(value), known));
    } else {
      append_item(assumed, ", ", psprintf("$%d", index_of(value) + 1));
    }
  }
  return parameters;
}

static void explain_lines(const char* label, List* lines, ExplainState* explain) {
  if (explain->format != EXPLAIN_FORMAT_TEXT) {
    ExplainPropertyList(label, lines, explain);
    return;
  }
  appendStringInfo(explain->str, "%*s%s:\n", explain->indent * 2, "", label);
  for_each(char, line, lines) {
    appendStringInfo(explain->str, "%*s%s\n", (explain->indent + 1) * 2, "", line);
  }
}

void explain_remote_query(const RemoteQuery* query, List* parameters, EState* estate,
                          ExplainState* explain) {
  if (explain->verbose) {
    ExplainPropertyText("Trawl SQL", query->sql, explain);
  }
  StringInfo assumed = makeStringInfo();
  if (parameters == NIL) {
    parameters = parameters_before_running(query, estate, assumed);
  }
  List* rows = NIL;
  const Failure* failure =
      try_fetch_texts(query->server, psprintf("EXPLAIN %s", query->sql), parameters, &rows);
  List* lines = failure != NULL ? list_make1(pstrdup(failure->message)) : NIL;
  for_each(List, row, rows) {
    lines = lappend(lines, linitial(row));
  }
  explain_lines("Trawl Plan", lines, explain);
  if (assumed->len > 0) {
    ExplainPropertyText("Planned With Sample Values For", assumed->data, explain);
  }
}
