// The foreign data wrapper. It has no callbacks that write, so PostgreSQL refuses to.

#include "postgres/fdw/callbacks.h"

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_handler);
PGDLLEXPORT Datum trawl_handler(PG_FUNCTION_ARGS) {
  FdwRoutine* routine = makeNode(FdwRoutine);
  add_path_callbacks(routine);
  add_plan_callbacks(routine);
  add_scan_callbacks(routine);
  add_import_callbacks(routine);
  add_analyze_callbacks(routine);
  PG_RETURN_POINTER(routine);
}
