// What can be proved about NULLs. Each answer is false where there is no proof.

#pragma once

#include "plan/plan.h"

namespace trawl {

// Whether the expression is NULL whenever all of `columns` are.
bool is_null_for_nulls(const Expr& expression, const ColumnSet& columns);

// Whether the predicate is false or NULL whenever all of `columns` are NULL.
bool rejects_nulls(const Expr& predicate, const ColumnSet& columns);

// Whether the expression is NULL for no row of `input`.
bool is_never_null(const Expr& expression, const Plan& input);

}  // namespace trawl
