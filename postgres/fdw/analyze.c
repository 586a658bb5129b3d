// ANALYZE: a random sample, from which PostgreSQL estimates its own joins and groups.

#include "postgres/fdw/callbacks.h"

#include <access/htup_details.h>
#include <utils/memutils.h>
#include <utils/rel.h>

#include "postgres/bridge/arrow_values.h"
#include "postgres/bridge/engine.h"
#include "postgres/bridge/quoting.h"
#include "postgres/options.h"

static Rows* start_sample(Relation table, int size) {
  const Oid relation = RelationGetRelid(table);
  StringInfo columns = makeStringInfo();
  for (int i = 0; i < RelationGetNumberOfAttributes(table); ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(RelationGetDescr(table), i);
    appendStringInfo(
        columns, "%s, ",
        column->attisdropped ? "NULL" : quoted_name(remote_column_name(relation, column->attnum)));
  }
  const char* sql = psprintf("SELECT %sTRUE FROM %s ORDER BY random() LIMIT %d", columns->data,
                             source_sql(relation), size);
  Rows* rows = NULL;
  raise_failure(
      try_start(connect_engine(trawl_server_of(relation), CurrentMemoryContext), sql, NIL, &rows));
  return rows;
}

static int take_sample(Relation table, int level, HeapTuple* sample, int size, double* live_rows,
                       double* dead_rows) {
  const Oid relation = RelationGetRelid(table);
  const char* count_sql = psprintf("SELECT count(*) FROM %s", source_sql(relation));
  *live_rows =
      strtod(linitial(linitial(fetch_texts(trawl_server_of(relation), count_sql, NIL))), NULL);
  *dead_rows = 0;

  TupleDesc columns = RelationGetDescr(table);
  Rows* rows = start_sample(table, size);
  List* readers = NIL;
  for (int i = 0; i < columns->natts; ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(columns, i);
    readers = lappend(readers, make_value_reader(schema_of(rows)->children[i], column->atttypid,
                                                 column->atttypmod));
  }
  Datum* values = palloc(sizeof(Datum) * columns->natts);
  bool* nulls = palloc(sizeof(bool) * columns->natts);
  MemoryContext outer = CurrentMemoryContext;
  MemoryContext per_row = AllocSetContextCreate(outer, "Trawl sample row", ALLOCSET_DEFAULT_SIZES);
  int count = 0;
  const struct ArrowArray* batch = NULL;
  while (raise_failure(try_next_batch(rows, &batch)), batch != NULL) {
    for (int64 row = 0; row < batch->length && count < size; ++row) {
      MemoryContextSwitchTo(per_row);
      for_each(ValueReader, reader, readers) {
        const NullableDatum value = read_value(reader, batch->children[index_of(reader)], row);
        values[index_of(reader)] = value.value;
        nulls[index_of(reader)] = value.isnull;
      }
      MemoryContextSwitchTo(outer);
      sample[count++] = heap_form_tuple(columns, values, nulls);
      MemoryContextReset(per_row);
    }
  }
  return count;
}

static bool analyze(Relation table, AcquireSampleRowsFunc* sampler, BlockNumber* pages) {
  *sampler = take_sample;
  *pages = 1;
  return true;
}

void add_analyze_callbacks(FdwRoutine* routine) {
  routine->AnalyzeForeignTable = analyze;
}
