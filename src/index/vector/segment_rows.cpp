#include "index/vector/segment_rows.h"

#include <bit>
#include <numeric>

namespace trawl::indexing {

SegmentRows::SegmentRows(std::span<const Part> parts, const RowBitmap* allowed, int64_t count,
                         const AccountPtr& account)
    : parts_(parts),
      segment_(parts[0].segment->body<VectorSegment>()),
      allowed_(allowed),
      share_(static_cast<double>(count) / parts[0].segment->entry_count()),
      slot_mask_(account),
      masked_counts_(account) {
  // Above this, nearly every block has an allowed row, and a mask would take longer than a search.
  constexpr double greatest_masked_share = 1.0 / 24;
  if (share_ <= greatest_masked_share) {
    make_mask();
  }
}

void SegmentRows::make_mask() {
  slot_mask_.assign(blocks_for(segment_.slot_count()), 0);
  for (const Found& found : list()) {
    for (const Slot slot : segment_.slots_of(found.entry)) {
      slot_mask_[slot / block_codes] |= uint64_t{1} << (slot % block_codes);
    }
  }
  masked_counts_.assign(segment_.list_count(), 0);
  for (uint32_t list = 0; list < segment_.list_count(); ++list) {
    for (size_t block = segment_.list_start(list) / block_codes;
         block < blocks_for(segment_.list_start(list + 1)); ++block) {
      masked_counts_[list] += std::popcount(wanted_slots(list, block));
    }
  }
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
