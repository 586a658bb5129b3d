// The ways to scan a foreign table: whole, ordered and limited, or once for each row of a join.

#pragma once

#include "postgres/fdw/scan_query.h"

#include <nodes/pathnodes.h>

Shipping classify_condition(PlannerInfo* root, const RelOptInfo* rel,
                            const RestrictInfo* condition);

// As SortKey. NIL unless the scan can sort by all of them.
List* sort_keys_for(PlannerInfo* root, const RelOptInfo* rel, List* pathkeys);

// The rows that the query reads at most of a scan in this order, or NULL if it may read all.
Expr* limit_for(PlannerInfo* root, const RelOptInfo* rel, List* pathkeys);
