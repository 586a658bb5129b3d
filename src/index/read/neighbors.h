// The rows nearest to each of many queries: the work of an IndexSearch.

#pragma once

#include "index/vector/nearest_search.h"
#include "plan/nearest_source.h"

namespace trawl::indexing {

// As NearestSource::find_neighbors(). `allowed` holds only live rows, and is null if all are.
Neighbors find_neighbors(const TableIndexes& table, const NearestPath& path, const Vector& queries,
                         const RowBitmap* allowed, const QueryContext& context);

}  // namespace trawl::indexing
