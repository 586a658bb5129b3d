// A query for Trawl, as a plan carries it. It is SQL rather than Trawl's serialized plan, which
// would fix its parameters and its snapshots.

#pragma once

#include "postgres/server.h"

#include <nodes/execnodes.h>

struct ExplainState;

typedef struct RemoteQuery {
  Oid server;
  const char* sql;
  // The expressions that PostgreSQL evaluates for $1, $2 and so on.
  List* values;
  // For each output, the column that has the scale to show it with, or -1. Empty if none has one.
  List* scale_columns;
  // A numeric may need more than 38 digits.
  bool may_overflow;
  bool needs_utc;
  // The OIDs of the functions that it stands for, on which each execution needs EXECUTE.
  List* functions;
} RemoteQuery;

// As nodes that can be copied and sent to workers. The planner must see `values`, so they stay out.
List* pack_remote_query(const RemoteQuery* query);
RemoteQuery* unpack_remote_query(List* packed, List* values);

// The rows that Trawl expects, or a negative number if it cannot plan the query.
double estimate_rows(const RemoteQuery* query);
// Trawl's message if it cannot make sense of the query, and else NULL.
const char* find_objection(const RemoteQuery* query);

// Shows the SQL and Trawl's plan, and runs nothing. `parameters` are those of the last run, if any.
void explain_remote_query(const RemoteQuery* query, List* parameters, EState* estate,
                          struct ExplainState* explain);

bool session_is_in_utc(void);
