// Running SQL in Trawl. Text is in the server's encoding. A handle of the engine belongs to a
// memory context, so an error releases it as it does memory.

#pragma once

#include "postgres/bridge/library.h"

typedef struct Connection Connection;
typedef struct Rows Rows;

// An error of the engine that has not been raised.
typedef struct Failure {
  int sqlstate;
  const char* message;
  const char* hint;
} Failure;

void raise_failure(const Failure* failure);

// The connection of `owner` to a foreign server, or with InvalidOid to no tables. It sees each
// table as it was when it first read it.
Connection* connect_engine(Oid server, MemoryContext owner);

// `parameters` is a list of strings, with NULL for NULL. The rows belong to the present context.
// Each of these two gives NULL unless it fails. An interrupt is raised.
const Failure* try_start(Connection* connection, const char* sql, List* parameters, Rows** out);
// At the end, `*out` is NULL. A batch is valid until the next is fetched.
const Failure* try_next_batch(Rows* rows, const struct ArrowArray** out);

const struct ArrowSchema* schema_of(const Rows* rows);

// Runs a short statement on a connection of its own. A row is a list of its values as strings.
const Failure* try_fetch_texts(Oid server, const char* sql, List* parameters, List** rows);
List* fetch_texts(Oid server, const char* sql, List* parameters);
