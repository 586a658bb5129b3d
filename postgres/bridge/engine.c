#include "postgres/bridge/engine.h"

#include <commands/defrem.h>
#include <lib/ilist.h>
#include <mb/pg_wchar.h>
#include <utils/memutils.h>

#include "postgres/bridge/arrow_values.h"
#include "postgres/options.h"
#include "postgres/settings.h"

// It stays open for the life of the backend, with its cache.
typedef struct Database {
  const char* warehouse;  // empty for none
  // Its part of the backend's memory, beside the others'.
  int weight;
  trawl_database* handle;
  int64 memory_limit_kilobytes;
} Database;

struct Connection {
  dlist_node link;
  MemoryContextCallback cleanup;
  MemoryContext owner;
  Oid server;
  trawl_connection* handle;
};

struct Rows {
  MemoryContextCallback cleanup;
  trawl_result* handle;
  struct ArrowSchema schema;
  struct ArrowArray batch;
};

static List* databases;
static dlist_head connections = DLIST_STATIC_INIT(connections);

static const char* to_utf8(const char* text) {
  return pg_server_to_any(text, (int)strlen(text), PG_UTF8);
}

static const char* from_utf8(const char* text) {
  return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

// Ends a call that enter_engine() began.
static const Failure* finish_call(trawl_error* error) {
  leave_engine();
  if (error == NULL) {
    return NULL;
  }
  const char* code = trawl.error_sqlstate(error);
  Failure* failure = palloc(sizeof(Failure));
  *failure = (Failure){MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4]),
                       pstrdup(trawl.error_message(error)), pstrdup(trawl.error_hint(error))};
  trawl.error_free(error);
  CHECK_FOR_INTERRUPTS();
  failure->message = from_utf8(failure->message);
  failure->hint = from_utf8(failure->hint);
  return failure;
}

// The arguments are evaluated inside the engine, so they must not raise errors.
#define call_engine(function, ...) (enter_engine(), finish_call(trawl.function(__VA_ARGS__)))

void raise_failure(const Failure* failure) {
  if (failure != NULL) {
    ereport(ERROR, errcode(failure->sqlstate), errmsg("%s", failure->message),
            *failure->hint != '\0' ? errhint("%s", failure->hint) : 0);
  }
}

static void set(trawl_connection* connection, const char* name, const char* value) {
  value = to_utf8(value);
  raise_failure(call_engine(set, connection, name, value));
}

static Database* open_database(const char* warehouse, int weight) {
  for_each(Database, database, databases) {
    if (same_text(database->warehouse, warehouse) && database->weight == weight) {
      return database;
    }
  }
  load_library();
  const trawl_setting read_only = {"read_only", "true"};
  trawl_database* handle = NULL;
  raise_failure(call_engine(open, *warehouse != '\0' ? warehouse : NULL, &read_only, 1, &handle));

  MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
  Database* database = palloc(sizeof(Database));
  *database = (Database){pstrdup(warehouse), weight, handle};
  databases = lappend(databases, database);
  MemoryContextSwitchTo(outer);
  return database;
}

static void share_memory(void) {
  int weights = 0;
  for_each(Database, database, databases) {
    weights += database->weight;
  }
  for_each(Database, database, databases) {
    const int64 share = Max((int64)settings.memory_limit_kilobytes * database->weight / weights, 1);
    if (database->memory_limit_kilobytes != share) {
      const char* limit = psprintf(INT64_FORMAT "kB", share);
      trawl_connection* connection = NULL;
      raise_failure(call_engine(connect, database->handle, &connection));
      const Failure* failure = call_engine(set, connection, "memory_limit", limit);
      trawl.connection_free(connection);
      raise_failure(failure);
      database->memory_limit_kilobytes = share;
    }
  }
}

// The one with no server only computes functions of single values.
static const Database* database_of(Oid server) {
  const char* warehouse = warehouse_of(server);
  return open_database(warehouse != NULL ? warehouse : "", OidIsValid(server) ? 15 : 1);
}

static void close_connection(void* closed) {
  Connection* connection = closed;
  dlist_delete(&connection->link);
  trawl.connection_free(connection->handle);
}

static Connection* open_connection(Oid server, MemoryContext owner) {
  const Database* database = database_of(server);
  share_memory();
  Connection* connection = MemoryContextAllocZero(owner, sizeof(Connection));
  connection->cleanup = (MemoryContextCallback){close_connection, connection};
  dlist_push_head(&connections, &connection->link);
  MemoryContextRegisterResetCallback(owner, &connection->cleanup);

  raise_failure(call_engine(connect, database->handle, &connection->handle));
  if (settings.threads > 0) {
    set(connection->handle, "threads", psprintf("%d", settings.threads));
  }
  for_each(DefElem, setting, engine_settings_of(server)) {
    set(connection->handle, setting->defname, defGetString(setting));
  }
  return connection;
}

Connection* connect_engine(Oid server, MemoryContext owner) {
  dlist_iter each;
  dlist_foreach(each, &connections) {
    Connection* connection = dlist_container(Connection, link, each.cur);
    if (connection->owner == owner && connection->server == server) {
      return connection;
    }
  }
  Connection* connection = open_connection(server, owner);
  if (OidIsValid(server)) {
    raise_failure(call_engine(execute, connection->handle, "BEGIN READ ONLY", NULL, 0, NULL, NULL));
  }
  connection->owner = owner;
  connection->server = server;
  return connection;
}

static void close_rows(void* closed) {
  Rows* rows = closed;
  if (rows->batch.release != NULL) {
    rows->batch.release(&rows->batch);
  }
  if (rows->schema.release != NULL) {
    rows->schema.release(&rows->schema);
  }
  trawl.result_free(rows->handle);
}

const Failure* try_start(Connection* connection, const char* sql, List* parameters, Rows** out) {
  const size_t count = list_length(parameters);
  trawl_parameter* values = palloc0(sizeof(trawl_parameter) * count);
  for_each(const char, parameter, parameters) {
    if (parameter != NULL) {
      const char* text = to_utf8(parameter);
      values[index_of(parameter)] = (trawl_parameter){TRAWL_TEXT, {.array = {text, strlen(text)}}};
    }
  }
  sql = to_utf8(sql);

  Rows* rows = *out = palloc0(sizeof(Rows));
  rows->cleanup = (MemoryContextCallback){close_rows, rows};
  MemoryContextRegisterResetCallback(CurrentMemoryContext, &rows->cleanup);
  const Failure* failure =
      call_engine(execute, connection->handle, sql, values, count, &interruptible, &rows->handle);
  return failure != NULL ? failure : call_engine(result_schema, rows->handle, &rows->schema);
}

const Failure* try_next_batch(Rows* rows, const struct ArrowArray** out) {
  if (rows->batch.release != NULL) {
    rows->batch.release(&rows->batch);
  }
  const Failure* failure = call_engine(result_next, rows->handle, &rows->batch);
  *out = rows->batch.release != NULL ? &rows->batch : NULL;
  for (const char* warning; (warning = trawl.result_next_warning(rows->handle)) != NULL;) {
    ereport(WARNING, errmsg("%s", from_utf8(warning)));
  }
  return failure;
}

const struct ArrowSchema* schema_of(const Rows* rows) {
  return &rows->schema;
}

static List* append_texts(List* rows, const struct ArrowSchema* schema,
                          const struct ArrowArray* batch) {
  for (int64 row = 0; row < batch->length; ++row) {
    List* texts = NIL;
    for (int64 i = 0; i < schema->n_children; ++i) {
      texts = lappend(texts, read_as_text(schema->children[i], batch->children[i], row));
    }
    rows = lappend(rows, texts);
  }
  return rows;
}

const Failure* try_fetch_texts(Oid server, const char* sql, List* parameters, List** rows) {
  MemoryContext outer = CurrentMemoryContext;
  MemoryContext own = AllocSetContextCreate(outer, "Trawl statement", ALLOCSET_SMALL_SIZES);
  MemoryContextSwitchTo(own);
  Rows* result = NULL;
  const Failure* failure = try_start(open_connection(server, own), sql, parameters, &result);
  MemoryContextSwitchTo(outer);
  *rows = NIL;
  if (failure != NULL) {
    Failure* kept = palloc(sizeof(Failure));
    *kept = (Failure){failure->sqlstate, pstrdup(failure->message), pstrdup(failure->hint)};
    failure = kept;
  }
  const struct ArrowArray* batch = NULL;
  while (failure == NULL && (failure = try_next_batch(result, &batch)) == NULL && batch != NULL) {
    *rows = append_texts(*rows, schema_of(result), batch);
  }
  MemoryContextDelete(own);
  return failure;
}

List* fetch_texts(Oid server, const char* sql, List* parameters) {
  List* rows = NIL;
  raise_failure(try_fetch_texts(server, sql, parameters, &rows));
  return rows;
}
