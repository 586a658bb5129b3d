// Finds a search that lacks its DESC: ORDER BY score() or rrf(..), ascending, under a LIMIT.

#pragma once

#include <optional>
#include <string>

#include "plan/plan.h"

namespace trawl {

// The warning for a bound plan that has one. The key may be an alias, or come from a subquery.
// An expression over the rank, such as -score(), is taken to be meant.
std::optional<std::string> describe_reversed_ranking(const Plan& bound);

}  // namespace trawl
