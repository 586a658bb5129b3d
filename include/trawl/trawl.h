/* The C API to databases, statements and results. The C++ headers give the contracts.
 *
 * None throws. A function that can fail returns a trawl_error for the caller to free, or NULL.
 * Strings are UTF-8 and null-terminated unless a size goes with them. Handles may be freed in any
 * order, and freeing NULL does nothing. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trawl/arrow_abi.h"
#include "trawl/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct trawl_error trawl_error;
typedef struct trawl_database trawl_database;
typedef struct trawl_connection trawl_connection;
typedef struct trawl_relation trawl_relation;
typedef struct trawl_result trawl_result;

TRAWL_API const char* trawl_version(void);

/* Errors. The strings live as long as the error. */

TRAWL_API const char* trawl_error_sqlstate(const trawl_error* error);
TRAWL_API const char* trawl_error_message(const trawl_error* error);
TRAWL_API const char* trawl_error_hint(const trawl_error* error); /* "" if there is none */
/* The message, the place in the SQL with a caret, and the hint. */
TRAWL_API const char* trawl_error_report(const trawl_error* error);
/* The byte offset of the cause in the SQL, or -1. */
TRAWL_API int64_t trawl_error_position(const trawl_error* error);
TRAWL_API void trawl_error_free(trawl_error* error);

/* Databases and connections */

typedef struct trawl_setting {
  const char* name;
  const char* value;
} trawl_setting;

/* With a NULL warehouse, tables live in memory. */
TRAWL_API trawl_error* trawl_open(const char* warehouse, const trawl_setting* settings,
                                  size_t setting_count, trawl_database** out);
TRAWL_API void trawl_database_free(trawl_database* database);

TRAWL_API trawl_error* trawl_connect(const trawl_database* database, trawl_connection** out);
/* A connection that starts with the parent's settings and registered names. */
TRAWL_API trawl_error* trawl_connect_child(const trawl_connection* parent, trawl_connection** out);
TRAWL_API void trawl_connection_free(trawl_connection* connection);

TRAWL_API trawl_error* trawl_set(trawl_connection* connection, const char* name, const char* value);
/* Safe from any thread and from a signal handler. */
TRAWL_API void trawl_interrupt(trawl_connection* connection);

/* Arrow data as tables */

typedef struct trawl_stream_factory {
  /* Fills `out` with a new stream and returns 0, or returns an errno value. Called on any thread.
   */
  int (*open)(void* context, struct ArrowArrayStream* out);
  /* Called once, when the factory is no longer needed or could not be registered. May be NULL. */
  void (*release)(void* context);
  void* context;
} trawl_stream_factory;

TRAWL_API trawl_error* trawl_register_factory(trawl_connection* connection, const char* name,
                                              trawl_stream_factory factory);
/* Takes over `stream`, which can be scanned once. */
TRAWL_API trawl_error* trawl_register_stream(trawl_connection* connection, const char* name,
                                             struct ArrowArrayStream* stream);
TRAWL_API trawl_error* trawl_unregister(trawl_connection* connection, const char* name);

/* Adds the rows of `stream` to a table in one commit, matching columns by name. Takes over
 * `stream`. `rows`, which may be NULL, gets their number. */
TRAWL_API trawl_error* trawl_append(trawl_connection* connection, const char* table,
                                    struct ArrowArrayStream* stream, uint64_t* rows);

/* Parameters. What they point to is copied before the call returns. */

typedef enum trawl_parameter_kind {
  TRAWL_NULL,
  TRAWL_BOOLEAN,      /* boolean */
  TRAWL_INTEGER,      /* integer */
  TRAWL_DOUBLE,       /* real */
  TRAWL_TEXT,         /* array of char */
  TRAWL_BLOB,         /* array of bytes */
  TRAWL_DECIMAL,      /* array of char, such as "-12.50" */
  TRAWL_DATE,         /* integer: days since 1970 */
  TRAWL_TIME,         /* integer: microseconds since midnight */
  TRAWL_TIMESTAMP,    /* integer: microseconds since 1970 */
  TRAWL_TIMESTAMP_TZ, /* integer: microseconds since 1970 in UTC */
  TRAWL_INTERVAL,     /* interval */
  TRAWL_UUID,         /* uuid */
  TRAWL_FLOAT_VECTOR, /* array of float */
  TRAWL_LIST          /* array of trawl_parameter */
} trawl_parameter_kind;

typedef struct trawl_parameter {
  trawl_parameter_kind kind;
  union {
    bool boolean;
    int64_t integer;
    double real;
    uint8_t uuid[16];
    struct {
      int32_t months;
      int32_t days;
      int64_t microseconds;
    } interval;
    struct {
      const void* data;
      size_t size; /* in elements */
    } array;
  } as;
} trawl_parameter;

/* Running statements. NULL options are the same as zeroed ones. */

typedef struct trawl_execute_options {
  bool as_text; /* every column as Arrow utf8 */
  /* Called about every 50 ms on the calling thread. Returns false to cancel. The fraction is
   * negative where it is not known. */
  bool (*poll)(void* context, double elapsed_seconds, double fraction_done);
  void* poll_context;
} trawl_execute_options;

/* With a NULL `out`, the statement runs to its end and its rows are dropped. */
TRAWL_API trawl_error* trawl_execute(trawl_connection* connection, const char* sql,
                                     const trawl_parameter* parameters, size_t parameter_count,
                                     const trawl_execute_options* options, trawl_result** out);

/* Checks a query without running it. */
TRAWL_API trawl_error* trawl_query(trawl_connection* connection, const char* sql,
                                   const trawl_parameter* parameters, size_t parameter_count,
                                   trawl_relation** out);
TRAWL_API trawl_error* trawl_relation_schema(const trawl_relation* relation,
                                             struct ArrowSchema* out);
TRAWL_API trawl_error* trawl_relation_execute(const trawl_relation* relation,
                                              const trawl_execute_options* options,
                                              trawl_result** out);
/* The caller passes `*out` to free(). */
TRAWL_API trawl_error* trawl_relation_explain(const trawl_relation* relation, bool analyze,
                                              char** out);
/* The query's plan as `*size` bytes. The caller passes `*out` to free(). */
TRAWL_API trawl_error* trawl_relation_serialize(const trawl_relation* relation, void** out,
                                                size_t* size);
TRAWL_API trawl_error* trawl_deserialize(trawl_connection* connection, const void* bytes,
                                         size_t size, trawl_relation** out);
TRAWL_API void trawl_relation_free(trawl_relation* relation);

/* Results. The strings live as long as the result, and are NULL for a column that does not exist.
 */

TRAWL_API const char* trawl_result_command(const trawl_result* result);
TRAWL_API size_t trawl_result_column_count(const trawl_result* result);
TRAWL_API const char* trawl_result_column_name(const trawl_result* result, size_t column);
TRAWL_API const char* trawl_result_column_type(const trawl_result* result, size_t column);
/* -1 for a statement that writes no rows. */
TRAWL_API int64_t trawl_result_rows_affected(const trawl_result* result);
/* The next warning, or NULL if there is none now. It is valid until this is called again. A query
 * has given all its warnings once its rows have ended. */
TRAWL_API const char* trawl_result_next_warning(trawl_result* result);

TRAWL_API trawl_error* trawl_result_schema(const trawl_result* result, struct ArrowSchema* out);
/* At the end, `out->release` is NULL. */
TRAWL_API trawl_error* trawl_result_next(trawl_result* result, struct ArrowArray* out);
/* Hands the unread rows over to `out`, and frees `result` whatever the outcome. */
TRAWL_API trawl_error* trawl_result_into_stream(trawl_result* result, struct ArrowArrayStream* out);
TRAWL_API void trawl_result_free(trawl_result* result);

#ifdef __cplusplus
}
#endif
