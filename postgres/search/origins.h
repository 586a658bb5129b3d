// Keeps a search from silently losing its column's analyzer. Where PostgreSQL cannot bring a
// predicate down to the foreign scan, as over a subquery with a LIMIT, it tests row by row with the
// default analyzer. So each searched column of a Trawl table is marked with its origin:
//
//   x.body @@@ 'q'   =>   trawl_column_of(x.body, 'docs', 3) @@@ 'q'
//
// Trawl never sees the mark. If PostgreSQL evaluates it, it fails unless the analyzer is the
// default.

#pragma once

#include "postgres/server.h"

// In place, and in its subqueries.
void mark_searched_columns(Query* query);
