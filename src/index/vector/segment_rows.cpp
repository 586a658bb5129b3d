#include "index/vector/segment_rows.h"

#include <algorithm>
#include <numeric>

namespace trawl::indexing {

int64_t row_of_entry(std::span<const Part> parts, Entry entry) {
  const auto part = std::ranges::upper_bound(parts, entry, {}, &Part::end_entry);
  return part != parts.end() && part->first_entry <= entry ? part->row_of(entry) : -1;
}

SegmentRows::SegmentRows(std::span<const Part> parts, const RowBitmap* allowed, int64_t count,
                         const AccountPtr& account)
    : parts_(parts),
      segment_(parts[0].segment->body<VectorSegment>()),
      allowed_(allowed),
      share_(static_cast<double>(count) / parts[0].segment->entry_count()),
      slot_mask_(account) {
  // Above this, nearly every block has an allowed row, and a mask would take longer than a search.
  constexpr double greatest_masked_share = 1.0 / 24;
  if (share_ <= greatest_masked_share) {
    slot_mask_.assign(blocks_for(segment_.slot_count()), 0);
    for (const Found& found : list()) {
      for (const Slot slot : segment_.slots_of(found.entry)) {
        slot_mask_[slot / block_codes] |= uint64_t{1} << (slot % block_codes);
      }
    }
  }
}

int64_t SegmentRows::row_of(Slot slot) const {
  const int64_t row = row_of_entry(parts_, segment().entry_of(slot));
  return row >= 0 && (allowed_ == nullptr || allowed_->contains(row)) ? row : -1;
}

std::vector<SegmentRows::Found> SegmentRows::list() const {
  std::vector<Found> found;
  Array<int64_t> rows;
  for (const Part& part : parts_) {
    rows.resize(allowed_ != nullptr ? 0 : part.rows.count);
    std::iota(rows.begin(), rows.end(), part.rows.first);
    if (allowed_ != nullptr) {
      allowed_->collect(part.rows, rows);
    }
    for (const int64_t row : rows) {
      found.push_back({row, part.first_entry + static_cast<Entry>(row - part.rows.first)});
    }
  }
  return found;
}

}  // namespace trawl::indexing
