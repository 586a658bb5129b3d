// Lets a searched value keep its analyzer wherever the planner moves the predicate: into the scan
// of a partition or of another table, or above a subquery with a LIMIT, where PostgreSQL tests it
// row by row. Each value that has to do with a Trawl table is marked with its origins:
//
//   x.body @@@ 'q'   =>   trawl_searched(x.body, 'body', trawl_analyzer_of('{docs}', '{3}'), true)
//                           @@@ 'q'
//
// A mark gives its value. Whatever sends the predicate to Trawl turns it into with_analyzer(),
// unless Trawl will find that analyzer and that name by itself.

#pragma once

#include "postgres/server.h"

typedef struct Mark {
  Node* value;
  // What a text query may call it.
  const char* name;
  // See analyzers.h.
  Node* analyzer;
  // Whether the scan of one table has the statistics for its score.
  bool can_rank;
} Mark;

// In place, and in its subqueries.
void mark_searched_columns(Query* query);

// False for any other expression.
bool read_mark(const Node* node, Mark* out);

// Whether it is a text predicate, also with ANY or ALL. It may be NULL.
bool is_predicate(const Node* node);
