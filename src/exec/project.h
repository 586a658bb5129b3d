#pragma once

#include <vector>

#include "exec/lowering.h"

namespace trawl {

Stream lower_project(const Plan& plan, const Demand& demand, Lowering& lowering);

// Replaces the stream's columns by `values`, which are expressions over its layout, and clears
// the layout.
void add_projection(Stream& stream, std::vector<Expr> values, const QueryContext& context);

// The filters that still hold below `assignments`: those on columns that are copied unchanged.
std::vector<ColumnFilter> filters_below(std::span<const Assignment> assignments,
                                        std::span<const ColumnFilter> filters);

}  // namespace trawl
