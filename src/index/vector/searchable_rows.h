// What a vector index has of the rows of a snapshot, and of the rows that pass a filter.

#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "index/table_indexes.h"
#include "index/vector/segment_rows.h"

namespace trawl::indexing {

// Immutable.
struct SearchableRows {
  // Only live rows. Empty if all of them are allowed.
  std::optional<RowBitmap> allowed;
  // Those with an allowed row. The largest comes first, and sets a limit for the others.
  std::vector<SegmentRows> segments;
};
using SearchableRowsPtr = std::shared_ptr<const SearchableRows>;

// The state of a vector index in one snapshot. Thread-safe. It outlives the rows that it gives.
class VectorCoverage {
 public:
  static const VectorCoverage& of(const ColumnIndex& index, const QueryContext& context);
  VectorCoverage(const ColumnIndex& index, const QueryContext& context);

  const SearchableRowsPtr& all() const { return all_; }
  // `allowed` holds only live rows.
  SearchableRowsPtr among(RowBitmap allowed) const;
  // The rows for which conditions are true, which depends on the snapshot alone. Filters tend to
  // repeat, as a tenant's or a category's does, so the latest are kept.
  SearchableRowsPtr where(std::span<const Expr> conditions,
                          const std::function<RowBitmap()>& find_rows) const;

  // The live rows that have no slot: see VectorSegment for the last two.
  const RowBitmap& uncovered() const { return uncovered_; }
  const RowBitmap& unranked() const { return unranked_; }
  const RowBitmap& irregular() const { return irregular_; }

 private:
  AccountPtr account_;
  // For each segment, by entry.
  std::vector<std::vector<Part>> parts_;
  RowBitmap uncovered_;
  RowBitmap unranked_;
  RowBitmap irregular_;
  SearchableRowsPtr all_;
  mutable std::mutex mutex_;
  // The latest first.
  mutable std::list<std::pair<std::vector<Expr>, SearchableRowsPtr>> recent_;
};

}  // namespace trawl::indexing
