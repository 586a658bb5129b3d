// Divides a query block into an inner query for Trawl, and an outer one for PostgreSQL.
//
// The scale of a numeric quotient depends on the operands' values, so only PostgreSQL can divide.
// An average is a quotient too.
//
//   SELECT k, avg(x) FROM t GROUP BY k   =>   inner: SELECT k, sum(x), count(x) FROM t GROUP BY k
//                                             outer: SELECT k, sum / count
//
// Where a quotient is needed before grouping, as in WHERE, the inner query only joins and filters.

#pragma once

#include "postgres/server.h"

// The outer query's columns are of range table entry 1, which is the inner query's result. It has
// no range table yet.
typedef struct Split {
  Query* inner;
  Query* outer;
} Split;

// Neither changes the query. The outer query only passes the columns on.
Split split_off_nothing(Query* query);
// False if the block has no quotient that can be split off.
bool split_off_division(Query* query, Split* out);
