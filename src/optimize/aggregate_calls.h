// Facts about aggregate calls, for the rules that move them across joins.

#pragma once

#include "plan/plan.h"

namespace trawl {

// For a call that was outer-joined to its groups as `padded`: its value for no rows where that is
// NULL. This is what keeps count(*) from being NULL for an unmatched row.
Expr or_empty_result(const plan::AggregateCall& call, const Column& padded);

// Whether the call raises for no group, so that computing groups that nobody asked for is safe.
bool never_raises(const plan::AggregateCall& call);

}  // namespace trawl
