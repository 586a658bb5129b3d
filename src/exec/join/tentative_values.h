// Keys taken from under an OR or a CASE are computed for every row, also for rows that would never
// reach that branch. So a key that cannot be computed raises nothing here, but sets a flag: see
// Alternative::failure.

#pragma once

#include "base/query_context.h"
#include "exec/join/join_layout.h"
#include "exec/stream.h"

namespace trawl::join {

// Appends the side's tentative values and their flags to a stream of its other values.
void add_tentative_values(Stream& stream, const SideLayout& layout, const QueryContext& context);

}  // namespace trawl::join
