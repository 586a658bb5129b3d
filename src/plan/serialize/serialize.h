// Plans as bytes, and back. write_plan.cpp states the format.

#pragma once

#include <string>
#include <string_view>

#include "plan/plan.h"
#include "plan/source_locator.h"

namespace trawl {

// For any plan, bound or optimized.
std::string serialize_plan(const Plan& plan, const SourceFinder& sources);

using AggregateFinder = const AggregateFunction* (*)(std::string_view name);

// Takes any bytes, and returns only a plan that is well formed and whose sources still have the
// columns that it reads. Throws invalid_binary_representation for damage, and
// feature_not_supported for what only a newer release knows.
Plan deserialize_plan(std::string_view bytes, SourceFinder& sources,
                      AggregateFinder find_aggregate = find_aggregate_function);

// A bound scan lists all of its table's columns. Without those that nothing uses, a stored plan
// outlives changes to them.
Plan without_unread_columns(const Plan& plan);

}  // namespace trawl
