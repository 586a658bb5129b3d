#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "exec/sort/sort_column.h"
#include "plan/batch_source.h"

namespace trawl {

// Rows in memory, and their order. They are moved only when they are read.
struct SortedRows {
  // Sorts one or more flat batches, stably, and keeps the first `limit` rows in the order.
  SortedRows(std::vector<Batch> batches, std::span<const SortColumn> keys,
             const QueryContext& context, size_t limit = SIZE_MAX);

  size_t size() const { return order.size(); }
  Rows range(size_t first, size_t count) const { return {order.data() + first, count}; }

  Batch rows;
  Array<Row> order;
};

// The first `columns` columns of the sorted rows from `offset` on.
std::shared_ptr<BatchSource> make_sorted_source(SortedRows sorted, size_t columns, size_t offset,
                                                const QueryContext& context);

}  // namespace trawl
