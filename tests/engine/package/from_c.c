#include <stdio.h>
#include <stdlib.h>
#include <trawl/trawl.h>

static void check(trawl_error* error) {
  if (error != NULL) {
    fprintf(stderr, "%s\n", trawl_error_report(error));
    trawl_error_free(error);
    exit(1);
  }
}

int main(void) {
  trawl_database* database = NULL;
  trawl_connection* connection = NULL;
  check(trawl_open(NULL, NULL, 0, &database));
  check(trawl_connect(database, &connection));

  const trawl_parameter last = {.kind = TRAWL_INTEGER, .as.integer = 100};
  trawl_result* result = NULL;
  check(trawl_execute(connection, "SELECT count(*) FROM generate_series(1, $1)", &last, 1, NULL,
                      &result));

  struct ArrowArray batch;
  check(trawl_result_next(result, &batch));
  const int64_t count = *(const int64_t*)batch.children[0]->buffers[1];
  batch.release(&batch);

  trawl_result_free(result);
  trawl_connection_free(connection);
  trawl_database_free(database);
  return count == 100 ? 0 : 1;
}
