// The rows of a snapshot that a search may find in one segment.

#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "index/coverage.h"
#include "index/vector/vector_segment.h"

namespace trawl::indexing {

// Negative if none of the parts, which are those of one segment by entry, has the entry.
inline int64_t row_of_entry(std::span<const Part> parts, Entry entry) {
  const auto part = std::ranges::upper_bound(parts, entry, {}, &Part::end_entry);
  return part != parts.end() && part->first_entry <= entry ? part->row_of(entry) : -1;
}

// The slots from `first` to `end` of those in a block.
inline uint64_t slots_within(size_t block, Slot first, Slot end) {
  const auto below = [start = block * block_codes](Slot slot) {
    return slot >= start + block_codes
               ? UINT64_MAX
               : (uint64_t{1} << (std::max<size_t>(slot, start) - start)) - 1;
  };
  return below(end) & ~below(first);
}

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

  // Those of the list's slots in a block that may be of allowed rows.
  uint64_t wanted_slots(uint32_t list, size_t block) const {
    return slots_within(block, segment_.list_start(list), segment_.list_start(list + 1)) &
           (slot_mask_.empty() ? UINT64_MAX : slot_mask_[block]);
  }
  // How many of the list's slots the mask has. There is a mask.
  uint32_t masked_count(uint32_t list) const { return masked_counts_[list]; }
  // Whether that is so few that their vectors are less to read than a centroid and a block.
  bool is_sparse(uint32_t list) const { return !slot_mask_.empty() && masked_count(list) <= 2; }

  // Negative if the slot is of no allowed row.
  int64_t row_of(Slot slot) const {
    const int64_t row = row_of_entry(parts_, segment_.entry_of(slot));
    return row >= 0 && (allowed_ == nullptr || allowed_->contains(row)) ? row : -1;
  }

  struct Found {
    int64_t row = 0;
    Entry entry = 0;
  };
  std::vector<Found> list() const;

 private:
  void make_mask();

  std::span<const Part> parts_;
  const VectorSegment& segment_;
  const RowBitmap* allowed_;
  double share_;
  Array<uint64_t> slot_mask_;
  Array<uint32_t> masked_counts_;
};

}  // namespace trawl::indexing
