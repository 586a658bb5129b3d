// Brings the numeric divisions of a query block into the open.
//
//   avg(x)                       =>   sum(x) / count(x)
//   (SELECT 2 * avg(x) FROM t)   =>   2 * ((SELECT sum(x) FROM t) / (SELECT count(x) FROM t))
//
// The second holds because an aggregate without GROUP BY, HAVING or LIMIT gives exactly one row.

#pragma once

#include "postgres/server.h"

Node* expose_quotients(Node* expression);

// Not within its subqueries.
bool has_quotient(Node* expression);
