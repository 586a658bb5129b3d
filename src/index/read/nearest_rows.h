// A scan of which only the rows nearest to one query are needed.

#pragma once

#include "index/read/indexed_scan.h"
#include "index/vector/nearest_search.h"

namespace trawl::indexing {

// Gives the index's hits among the rows that pass, and then those that the index cannot rank, for
// the top-k above to merge. `path` has a query. `conditions` say exactly what the lookups do, or
// are none.
std::unique_ptr<BatchSource> scan_nearest_rows(const TableIndexes& table, IndexedRead read,
                                               const NearestPath& path,
                                               std::span<const Expr> conditions,
                                               const QueryContext& context);

}  // namespace trawl::indexing
