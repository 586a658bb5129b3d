// Makes segments for rows of a table, on all threads and within the memory limit.

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>

#include "index/table_indexes.h"

namespace trawl::indexing {

// The rows that one thread, or one task of a cluster, indexes.
using Share = std::vector<Gap>;

// Each but the last has `share_rows`.
std::vector<Share> divide(std::span<const Gap> gaps, int64_t share_rows);
// Of so many rows of the index's column.
double estimated_bytes(const ColumnIndex& index, int64_t rows);

struct BuildRequest {
  // Ascending. Deleted rows are indexed too, since another snapshot may have them.
  std::span<const Gap> gaps;
  // Both are called from any thread. By default the builder is the kind's own.
  std::function<std::unique_ptr<SegmentBuilder>()> make_builder;
  std::function<void(const SegmentHeader&, SegmentBuilder&)> store;
  // If not null, it counts the rows that have been read.
  std::atomic<int64_t>* rows_done = nullptr;
};

void build_segments(const ColumnIndex& index, const BuildRequest& request,
                    const QueryContext& context);

// What a `store` calls to keep a segment in memory, charged to `account`.
SegmentPtr finish_in_memory(const ColumnIndex& index, const SegmentHeader& header,
                            SegmentBuilder& builder, const AccountPtr& account);

}  // namespace trawl::indexing
