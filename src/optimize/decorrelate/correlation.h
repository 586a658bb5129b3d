// Where a subquery refers to its outer query.

#pragma once

#include "plan/plan.h"

namespace trawl {

// Whether the root node's own expressions use one of `outer`.
bool node_is_correlated(const Plan& plan, const ColumnSet& outer);
bool is_correlated(const Plan& plan, const ColumnSet& outer);

// `t.k = o.k AND 1 / t.x > 0` divides only in rows that some outer row asks for. Once the first
// conjunct is a join's condition, the second could be pushed below that join. This ties each such
// conjunct to the correlated ones before it: CASE WHEN t.k = o.k THEN 1 / t.x > 0 ELSE false END.
std::vector<Expr> tie_to_guards(std::span<const Expr> conjuncts, const ColumnSet& outer);

}  // namespace trawl
