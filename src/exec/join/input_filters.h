// Which run-time filters each input of a join may be given without changing the join's result.

#pragma once

#include <span>
#include <vector>

#include "exec/join/build_rows.h"
#include "exec/join/join_layout.h"
#include "exec/lowering.h"

namespace trawl::join {

// Those of the `demanded` filters on the join's output that hold for the input on `side`.
std::vector<ColumnFilter> inherited_filters(const JoinLayout& layout, const SideLayout& side,
                                            std::span<const ColumnFilter> demanded);

// Filters for the probe side, `probe`, that drop rows which match no build row.
std::vector<ColumnFilter> filters_from_keys(const JoinLayout& layout, const BuildRows& build,
                                            const Plan& probe, const QueryContext& context);

}  // namespace trawl::join
