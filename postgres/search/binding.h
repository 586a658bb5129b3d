// Says which predicates each score() and snippet() of a query block is about, so that they keep
// their meaning when PostgreSQL merges blocks and moves conditions.
//
//   SELECT score() FROM a, b               SELECT trawl_score_of(a.x @@@ 'p') +
//   WHERE a.x @@@ 'p' OR b.y @@@ 'q'  =>          trawl_score_of(b.y @@@ 'q') FROM ..
//
// A predicate under NOT does not count, and one with ANY or ALL is an error.

#pragma once

#include "postgres/server.h"

// In place, and not in its subqueries.
void bind_ranking(Query* query);
