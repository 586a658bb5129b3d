// Dropping rows.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_filter(const Plan& plan, const Demand& demand, Lowering& lowering);

// Applies those of `filters` whose columns the stream has. A scan need not drop every row that
// fails a filter, so a node that hands one down and computes over groups of rows must call this:
// no expression above may see the result for half a group.
void enforce_filters(Stream& stream, std::span<const ColumnFilter> filters);

}  // namespace trawl
