// The rows of a snapshot that a search may find in one segment.

#pragma once

#include <span>
#include <vector>

#include "index/coverage.h"
#include "index/vector/vector_segment.h"

namespace trawl::indexing {

// Immutable. What it refers to outlives it.
class SegmentRows {
 public:
  // `parts` are those of one segment, by entry, and `count` of their rows are allowed. `allowed` is
  // null if all are.
  SegmentRows(std::span<const Part> parts, const RowBitmap* allowed, int64_t count,
              const AccountPtr& account);

  const VectorSegment& segment() const { return segment_; }
  // Of the segment's entries.
  double share() const { return share_; }
  // Whether every slot is of an allowed row.
  bool has_all() const { return share_ == 1; }
  // A word for each block, with a bit for each slot of an allowed row. Empty unless few are.
  std::span<const uint64_t> slot_mask() const { return slot_mask_; }

  // Negative if the slot is of no allowed row.
  int64_t row_of(Slot slot) const;

  struct Found {
    int64_t row = 0;
    Entry entry = 0;
  };
  std::vector<Found> list() const;

 private:
  std::span<const Part> parts_;
  const VectorSegment& segment_;
  const RowBitmap* allowed_;
  double share_;
  Array<uint64_t> slot_mask_;
};

// Negative if none of the parts, which are as above, has the entry.
int64_t row_of_entry(std::span<const Part> parts, Entry entry);

}  // namespace trawl::indexing
