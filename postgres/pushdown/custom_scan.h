// Planning Custom Scan (Trawl). A pushed query enters the planner as a call of a function in FROM,
// and that function's only path is the custom scan.

#pragma once

#include "postgres/bridge/remote_query.h"

typedef struct PushedQuery {
  RemoteQuery remote;
  // The same in PostgreSQL's terms.
  Query* original;
  // Negative if not known.
  double rows;
} PushedQuery;

void install_custom_scan(void);

// NULL for any other entry.
const PushedQuery* pushed_query_of(const RangeTblEntry* entry);

// Gives the outer query of a split its range table. That keeps an entry for each table and view
// that the pushed query reads, so that the executor checks their privileges.
void read_from_pushed_query(Query* outer, PushedQuery* pushed, bool is_nested);
