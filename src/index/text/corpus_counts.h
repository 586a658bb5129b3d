// A corpus's statistics from its index, in the form that the unindexed functions take.

#pragma once

#include <optional>

#include "column/value.h"
#include "index/table_indexes.h"

namespace trawl::indexing {

// What bm25_statistics(column, query, number) gives for the index's column, without reading it.
// Empty for a fuzzy query, or one that was bound under other options. `query` is not NULL.
std::optional<Value> count_in_index(const ColumnIndex& index, const Value& query, size_t number,
                                    const QueryContext& context);

}  // namespace trawl::indexing
