// The rows of a snapshot that a search may find in one segment.

#pragma once

#include <span>
#include <vector>

#include "index/coverage.h"
#include "index/vector/vector_segment.h"

namespace trawl::indexing {

// A view. What it refers to outlives it.
class SegmentRows {
 public:
  // `parts` are those of one segment, by entry. `allowed` is null if all their rows are.
  SegmentRows(std::span<const Part> parts, const RowBitmap* allowed, int64_t count)
      : parts_(parts), allowed_(allowed), count_(count) {}

  const VectorSegment& segment() const { return parts_[0].segment->body<VectorSegment>(); }
  int64_t count() const { return count_; }
  // Of the segment's entries.
  double share() const { return static_cast<double>(count_) / parts_[0].segment->entry_count(); }

  // Negative if the slot is of no allowed row.
  int64_t row_of(Slot slot) const;

  struct Found {
    int64_t row = 0;
    Entry entry = 0;
  };
  std::vector<Found> list() const;

 private:
  std::span<const Part> parts_;
  const RowBitmap* allowed_;
  int64_t count_;
};

// Negative if none of the parts, which are as above, has the entry.
int64_t row_of_entry(std::span<const Part> parts, Entry entry);

}  // namespace trawl::indexing
