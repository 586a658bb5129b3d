// Running a foreign scan.

#include "postgres/fdw/callbacks.h"

#include <access/htup_details.h>
#include <commands/explain.h>
#include <executor/executor.h>
#include <utils/rel.h>

#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#endif

#include "postgres/bridge/remote_scan.h"
#include "postgres/fdw/plan.h"

typedef struct State {
  RemoteScan* usual;
  RemoteScan* cautious;
  // One of them, once it is bound.
  RemoteScan* running;
} State;

static const ForeignScan* plan_of(const ForeignScanState* node) {
  return (const ForeignScan*)node->ss.ps.plan;
}

static void* item_of(const ForeignScanState* node, ScanItem item) {
  return list_nth(plan_of(node)->fdw_private, item);
}

static void begin(ForeignScanState* node, int flags) {
  List* values = plan_of(node)->fdw_exprs;
  List* places = item_of(node, SCAN_PLACES);
  const int count = intVal(item_of(node, SCAN_VALUE_COUNT));
  State* state = node->fdw_state = palloc0(sizeof(State));
  state->usual = begin_remote_scan(
      unpack_remote_query(item_of(node, SCAN_QUERY), list_copy_head(values, count)), places,
      &node->ss);
  if (item_of(node, SCAN_CAUTIOUS_QUERY) != NIL) {
    state->cautious = begin_remote_scan(
        unpack_remote_query(item_of(node, SCAN_CAUTIOUS_QUERY), list_copy_tail(values, count)),
        places, &node->ss);
  }
}

static RemoteScan* bind_either(const State* state) {
  if (bind_remote_scan(state->usual)) {
    return state->usual;
  }
  if (state->cautious == NULL || !bind_remote_scan(state->cautious)) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("a search has a value that Trawl cannot hold"),
        errdetail(
            "Arrays must have one dimension that starts at 1, and numerics at most 38 digits."));
  }
  return state->cautious;
}

static void add_whole_row(ForeignScanState* node, TupleTableSlot* row) {
  const int place = intVal(item_of(node, SCAN_WHOLE_ROW_PLACE));
  if (place >= 0) {
    TupleDesc columns = RelationGetDescr(node->ss.ss_currentRelation);
    row->tts_values[place] = heap_copy_tuple_as_datum(
        heap_form_tuple(columns, row->tts_values, row->tts_isnull), columns);
    row->tts_isnull[place] = false;
  }
}

static TupleTableSlot* iterate(ForeignScanState* node) {
  State* state = node->fdw_state;
  ExprContext* context = node->ss.ps.ps_ExprContext;
  TupleTableSlot* row = context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
  if (state->running == NULL) {
    state->running = bind_either(state);
  }
  for (;; ResetExprContext(context)) {
    CHECK_FOR_INTERRUPTS();
    raise_failure(fetch_remote_row(state->running));
    if (TupIsNull(row)) {
      return row;
    }
    add_whole_row(node, row);
    if (state->running == state->usual || ExecQual(node->fdw_recheck_quals, context)) {
      return row;
    }
  }
}

static void stop(ForeignScanState* node) {
  State* state = node->fdw_state;
  if (state->running != NULL) {
    stop_remote_scan(state->running);
  }
  state->running = NULL;
}

// A row that an UPDATE has kept for its recheck has the table's columns alone.
static bool recheck(ForeignScanState* node, TupleTableSlot* row) {
  if (plan_of(node)->fdw_scan_tlist != NIL) {
    raise_error(ERRCODE_T_R_SERIALIZATION_FAILURE,
                "could not search a Trawl table again after a concurrent update");
  }
  return true;
}

static void explain(ForeignScanState* node, struct ExplainState* output) {
  ExplainPropertyText("Not Pushed Down", strVal(item_of(node, SCAN_REASON)), output);
  explain_remote_scan(((State*)node->fdw_state)->usual, output);
}

void add_scan_callbacks(FdwRoutine* routine) {
  routine->BeginForeignScan = begin;
  routine->IterateForeignScan = iterate;
  routine->ReScanForeignScan = stop;
  routine->EndForeignScan = stop;
  routine->RecheckForeignScan = recheck;
  routine->ExplainForeignScan = explain;
}
