// A subquery runs before the expression that holds it, for all rows at once. This keeps it from
// raising on behalf of rows that never reach it.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

// Gives the same rows as `subquery` for each outer row that passes the binder's guard.
Plan guard_subquery(ExprBinder& binder, Plan subquery);

bool has_at_most_one_row(const Plan& plan);

}  // namespace trawl::binding
