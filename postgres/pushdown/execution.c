#include "postgres/pushdown/execution.h"

#include <commands/explain.h>
#include <executor/executor.h>
#include <executor/tstoreReceiver.h>
#include <utils/tuplestore.h>

#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#endif

#include "postgres/bridge/remote_scan.h"
#include "postgres/pushdown/planner.h"

typedef struct State {
  CustomScanState node;
  const RemoteQuery* query;
  RemoteScan* scan;
  bool has_started;
  bool has_fallen_back;
  // All rows, unless they are streamed.
  Tuplestorestate* stored;
  TupleTableSlot* stored_row;
} State;

static const CustomScan* plan_of(const State* state) {
  return (const CustomScan*)state->node.ss.ps.plan;
}

static void begin(CustomScanState* node, EState* estate, int flags) {
  State* state = (State*)node;
  const CustomScan* plan = plan_of(state);
  List* places = NIL;
  while (list_length(places) < list_length(plan->custom_scan_tlist)) {
    places = lappend_int(places, list_length(places));
  }
  state->query = unpack_remote_query(linitial(plan->custom_private), plan->custom_exprs);
  state->scan = begin_remote_scan(state->query, places, &node->ss);
  state->stored_row = ExecInitExtraTupleSlot(estate, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
                                             &TTSOpsMinimalTuple);
}

static void run_original(State* state) {
  const EState* estate = state->node.ss.ps.state;
  PlannedStmt* plan = plan_without_pushdown(copyObject(lsecond(plan_of(state)->custom_private)),
                                            estate->es_sourceText, estate->es_param_list_info);
  DestReceiver* receiver = CreateDestReceiver(DestTuplestore);
  SetTuplestoreDestReceiverParams(receiver, state->stored, estate->es_query_cxt, false, NULL, NULL);
  QueryDesc* run =
      CreateQueryDesc(plan, estate->es_sourceText, estate->es_snapshot, InvalidSnapshot, receiver,
                      estate->es_param_list_info, estate->es_queryEnv, 0);
  ExecutorStart(run, 0);
#if PG_VERSION_NUM >= 180000
  ExecutorRun(run, ForwardScanDirection, 0);
#else
  ExecutorRun(run, ForwardScanDirection, 0, true);
#endif
  ExecutorFinish(run);
  ExecutorEnd(run);
  FreeQueryDesc(run);
  receiver->rDestroy(receiver);
  state->has_fallen_back = true;
}

// False if a number overflowed.
static bool store_remote_rows(State* state) {
  TupleTableSlot* row = state->node.ss.ss_ScanTupleSlot;
  const Failure* failure = NULL;
  while ((failure = fetch_remote_row(state->scan)) == NULL && !TupIsNull(row)) {
    tuplestore_puttupleslot(state->stored, row);
    ResetExprContext(state->node.ss.ps.ps_ExprContext);
    CHECK_FOR_INTERRUPTS();
  }
  if (failure != NULL && failure->sqlstate != ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE) {
    raise_failure(failure);
  }
  stop_remote_scan(state->scan);
  return failure == NULL;
}

static void start(State* state) {
  state->has_started = true;
  const bool is_bound = bind_remote_scan(state->scan);
  if (is_bound && !state->query->may_overflow) {
    return;
  }
  MemoryContext outer = MemoryContextSwitchTo(state->node.ss.ps.state->es_query_cxt);
  state->stored = tuplestore_begin_heap(false, false, work_mem);
  if (!is_bound || !store_remote_rows(state)) {
    tuplestore_clear(state->stored);
    run_original(state);
  }
  MemoryContextSwitchTo(outer);
}

static TupleTableSlot* next_row(State* state) {
  TupleTableSlot* row = state->node.ss.ss_ScanTupleSlot;
  if (!state->has_started) {
    start(state);
  }
  if (state->stored == NULL) {
    raise_failure(fetch_remote_row(state->scan));
    return row;
  }
  return tuplestore_gettupleslot(state->stored, true, false, state->stored_row)
             ? ExecCopySlot(row, state->stored_row)
             : ExecClearTuple(row);
}

// Not ExecScan(), which in the recheck of an UPDATE expects a scan with no table to be a join.
static TupleTableSlot* execute(CustomScanState* node) {
  PlanState* plan = &node->ss.ps;
  for (;;) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(plan->ps_ExprContext);
    TupleTableSlot* row = plan->ps_ExprContext->ecxt_scantuple = next_row((State*)node);
    if (TupIsNull(row)) {
      return NULL;
    }
    if (ExecQual(plan->qual, plan->ps_ExprContext)) {
      return plan->ps_ProjInfo != NULL ? ExecProject(plan->ps_ProjInfo) : row;
    }
    InstrCountFiltered1(node, 1);
  }
}

static void stop(CustomScanState* node) {
  State* state = (State*)node;
  stop_remote_scan(state->scan);
  if (state->stored != NULL) {
    ExecClearTuple(state->stored_row);
    tuplestore_end(state->stored);
  }
  state->stored = NULL;
  state->has_started = false;
}

static void explain(CustomScanState* node, List* ancestors, struct ExplainState* output) {
  const State* state = (State*)node;
  List* items = plan_of(state)->custom_private;
  if (list_length(items) > 2) {
    ExplainPropertyText("Outer Query Not Pushed Down", strVal(lthird(items)), output);
  }
  explain_remote_scan(state->scan, output);
  if (state->has_fallen_back) {
    ExplainPropertyText("Run By PostgreSQL Instead",
                        "numeric precision, a value that Trawl lacks, or the time zone", output);
  }
}

static const CustomExecMethods execution_methods = {.CustomName = "Trawl",
                                                    .BeginCustomScan = begin,
                                                    .ExecCustomScan = execute,
                                                    .EndCustomScan = stop,
                                                    .ReScanCustomScan = stop,
                                                    .ExplainCustomScan = explain};

static Node* make_state(CustomScan* plan) {
  State* state = (State*)newNode(sizeof(State), T_CustomScanState);
  state->node.methods = &execution_methods;
  return (Node*)state;
}

const CustomScanMethods custom_scan_methods = {"Trawl", make_state};
