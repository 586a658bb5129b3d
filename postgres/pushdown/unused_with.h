// Takes out the WITH queries that nothing reads. PostgreSQL never computes any part of them, but
// their translation would, and could fail:
//
//   WITH a AS (SELECT 1 / 0), b AS (TABLE a) SELECT * FROM t   =>   SELECT * FROM t
//
// One that writes stays.

#pragma once

#include "postgres/server.h"

// In place, and in its subqueries.
void drop_unused_with_queries(Query* query);
