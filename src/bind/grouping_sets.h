// GROUPING SETS, ROLLUP and CUBE: a union of aggregations over one shared input.
//
//   With shared := Aggregate s := sum(x) by a, b
//     UnionAll
//       Aggregate sum(s) by a, b          SharedScan shared
//       Aggregate sum(s) by a             SharedScan shared
//       Aggregate sum(s)                  SharedScan shared
//
// If some call cannot be computed from partial results, it is the input's rows that are shared.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

// The places of a set's keys among all.
using GroupingSet = std::vector<size_t>;

// Has the columns of `all_keys`, an Aggregate, with NULL for the keys that a row's set lacks; and
// then those of the `calls` of grouping(), whose arguments are among the keys.
Plan aggregate_by_sets(StatementState& state, const Plan& all_keys,
                       std::span<const GroupingSet> sets, std::span<const GroupingCall> calls);

}  // namespace trawl::binding
