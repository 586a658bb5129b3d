// Has the foreign scan compute the search calls on its table, wherever they stand in the query.
// Only there are the table's analyzers and statistics at hand.
//
// Each call is wrapped in a PlaceHolderVar, which the planner evaluates at that table, carries
// through joins as it does a column, and sets to NULL in padded rows.

#pragma once

#include "postgres/server.h"

void install_search_placement(void);

// Whether the scan of the table at this range table index can compute the call.
bool is_computed_by_scan(Query* query, Index table, Node* call);
