#include "postgres/bridge/remote_scan.h"

#include <executor/executor.h>
#include <utils/memutils.h>

#include "postgres/bridge/arrow_values.h"
#include "postgres/bridge/types.h"
#include "postgres/privileges.h"

struct RemoteScan {
  const RemoteQuery* query;
  List* places;
  ScanState* node;
  List* value_states;

  // Those of the last binding, which EXPLAIN ANALYZE reads.
  MemoryContext parameter_memory;
  List* parameters;

  // The rest belongs to one run.
  MemoryContext run_memory;
  Rows* rows;
  ValueReader** readers;
  const struct ArrowArray* batch;
  int64 next_row;
  bool has_ended;
};

RemoteScan* begin_remote_scan(const RemoteQuery* query, List* places, ScanState* node) {
  for (int i = 0; i < list_length(query->functions); ++i) {
    require_execute(list_nth_oid(query->functions, i));
  }
  RemoteScan* scan = palloc(sizeof(RemoteScan));
  *scan = (RemoteScan){query, places, node, ExecInitExprList(query->values, &node->ps)};
  scan->parameter_memory =
      AllocSetContextCreate(CurrentMemoryContext, "Trawl parameters", ALLOCSET_SMALL_SIZES);
  scan->run_memory =
      AllocSetContextCreate(CurrentMemoryContext, "Trawl rows", ALLOCSET_SMALL_SIZES);
  return scan;
}

void stop_remote_scan(RemoteScan* scan) {
  MemoryContextReset(scan->run_memory);
  scan->rows = NULL;
  scan->batch = NULL;
  scan->has_ended = false;
}

bool bind_remote_scan(RemoteScan* scan) {
  stop_remote_scan(scan);
  MemoryContextReset(scan->parameter_memory);
  MemoryContext outer = MemoryContextSwitchTo(scan->parameter_memory);
  bool is_bound = !scan->query->needs_utc || session_is_in_utc();
  scan->parameters = NIL;
  for_each(ExprState, state, scan->value_states) {
    bool is_null = false;
    const Datum value = ExecEvalExprSwitchContext(state, scan->node->ps.ps_ExprContext, &is_null);
    const char* text = is_null ? NULL : value_text(exprType((Node*)state->expr), value);
    is_bound &= is_null || text != NULL;
    scan->parameters = lappend(scan->parameters, unconstify(char*, text));
  }
  MemoryContextSwitchTo(outer);
  return is_bound;
}

static const Failure* start(RemoteScan* scan) {
  Connection* connection = connect_engine(scan->query->server, scan->node->ps.state->es_query_cxt);
  const Failure* failure = try_start(connection, scan->query->sql, scan->parameters, &scan->rows);
  if (failure != NULL) {
    return failure;
  }
  const struct ArrowSchema* schema = schema_of(scan->rows);
  TupleDesc attributes = scan->node->ss_ScanTupleSlot->tts_tupleDescriptor;
  scan->readers = palloc(sizeof(ValueReader*) * schema->n_children);
  for (int i = 0; i < schema->n_children; ++i) {
    if (i < list_length(scan->places)) {
      const FormData_pg_attribute* to = TupleDescAttr(attributes, list_nth_int(scan->places, i));
      scan->readers[i] = make_value_reader(schema->children[i], to->atttypid, to->atttypmod);
    } else {
      scan->readers[i] = make_value_reader(schema->children[i], INT4OID, -1);
    }
  }
  return NULL;
}

static const Failure* advance_batch(RemoteScan* scan) {
  MemoryContext outer = MemoryContextSwitchTo(scan->run_memory);
  const Failure* failure = scan->rows == NULL ? start(scan) : NULL;
  if (failure == NULL) {
    failure = try_next_batch(scan->rows, &scan->batch);
  }
  MemoryContextSwitchTo(outer);
  scan->next_row = 0;
  scan->has_ended = failure != NULL || scan->batch == NULL;
  return failure;
}

static NullableDatum read_column(const RemoteScan* scan, int column) {
  return read_value(scan->readers[column], scan->batch->children[column], scan->next_row);
}

static NullableDatum read_output(const RemoteScan* scan, int output) {
  NullableDatum value = read_column(scan, output);
  List* scale_columns = scan->query->scale_columns;
  if (!value.isnull && scale_columns != NIL && list_nth_int(scale_columns, output) >= 0) {
    const NullableDatum scale = read_column(scan, list_nth_int(scale_columns, output));
    value.value = DirectFunctionCall2(numeric_round, value.value, scale.value);
  }
  return value;
}

const Failure* fetch_remote_row(RemoteScan* scan) {
  TupleTableSlot* slot = ExecClearTuple(scan->node->ss_ScanTupleSlot);
  const Failure* failure = NULL;
  if (!scan->has_ended && (scan->batch == NULL || scan->next_row == scan->batch->length)) {
    failure = advance_batch(scan);
  }
  if (scan->has_ended) {
    return failure;
  }
  MemoryContext outer = MemoryContextSwitchTo(scan->node->ps.ps_ExprContext->ecxt_per_tuple_memory);
  memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
  for (int i = 0; i < list_length(scan->places); ++i) {
    const NullableDatum value = read_output(scan, i);
    slot->tts_values[list_nth_int(scan->places, i)] = value.value;
    slot->tts_isnull[list_nth_int(scan->places, i)] = value.isnull;
  }
  MemoryContextSwitchTo(outer);
  ++scan->next_row;
  ExecStoreVirtualTuple(slot);
  return NULL;
}

void explain_remote_scan(const RemoteScan* scan, struct ExplainState* explain) {
  explain_remote_query(scan->query, scan->parameters, scan->node->ps.state, explain);
}
