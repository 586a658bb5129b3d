// Follows a searched value back to the columns of Trawl tables that it comes from, by the rules of
// the engine's binder: through subqueries, WITH queries, VALUES and set operations, and so too
// through parent tables and the SQL functions that PostgreSQL inlines.

#pragma once

#include "postgres/server.h"

// A query block, and the blocks around it.
typedef struct Level {
  const struct Level* outer;
  Query* query;
} Level;

// NULL beyond the outermost.
const Level* level_above(const Level* level, Index count);

typedef struct Origins {
  // Side by side, the OIDs and the attribute numbers of the columns that give the value unchanged.
  List* tables;
  List* columns;
  // Such a column has a part in it, if only as an operand.
  bool involves_trawl;
  // score() would rank it among other rows than those of one whole table, or the planner may move
  // its predicate into the scan of another.
  bool has_other_corpus;
} Origins;

Origins find_origins(const Level* level, Node* value);
