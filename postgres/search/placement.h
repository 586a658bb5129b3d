// Has the foreign scan compute the search calls on its table, wherever they stand in the query.
// Only there are the table's analyzers and statistics at hand.
//
// Each call is wrapped in a PlaceHolderVar, which the planner evaluates at that table, carries
// through joins as it does a column, and sets to NULL in padded rows.

#pragma once

#include "postgres/server.h"

void install_search_placement(void);

// A walk down the expressions of a query, for the scan of the table at this range table index.
typedef struct ScanWalk {
  Query* query;
  Index table;
  // The parameters that stand for the rows of a subquery, as in `body @@@ ALL (SELECT ..)`.
  List* subquery_outputs;
} ScanWalk;

// For each node, before those within it.
void enter_node(ScanWalk* walk, const Node* node);

bool is_computed_by_scan(const ScanWalk* walk, Node* call);
