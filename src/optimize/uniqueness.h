// What can be proved about how many rows a plan has. Each answer is false where there is no proof.

#pragma once

#include "plan/plan.h"

namespace trawl {

// Whether no two rows agree on all of `columns`. With no columns: whether there is at most one row.
bool is_unique_on(const Plan& plan, const ColumnSet& columns);

bool has_exactly_one_row(const Plan& plan);

// Whether each row of the join's other side matches at most one row of `side`.
bool matches_at_most_one(const Plan& join, JoinSide side);

}  // namespace trawl
