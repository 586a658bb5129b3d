// Has a task take its part of a score's statistics from the segments of its share.
//
//   Aggregate state := bm25_statistics.partial(body, 'q')    =>    Values state := {[9, 70, 2]}
//     Scan t
//
// Does not fire for a computed column, nor for a query that is not a constant.

#pragma once

#include <span>

#include "index/table_indexes.h"
#include "plan/plan.h"

namespace trawl::cluster {

// The scans are not yet confined to the shares that `tables` know.
Plan indexed_statistics(const Plan& plan, std::span<const indexing::TableIndexesPtr> tables,
                        const QueryContext& context);

}  // namespace trawl::cluster
