#include "index/vector/segment_rows.h"

#include <algorithm>
#include <numeric>

namespace trawl::indexing {

int64_t row_of_entry(std::span<const Part> parts, Entry entry) {
  const auto part = std::ranges::upper_bound(parts, entry, {}, &Part::end_entry);
  return part != parts.end() && part->first_entry <= entry ? part->row_of(entry) : -1;
}

int64_t SegmentRows::row_of(Slot slot) const {
  const int64_t row = row_of_entry(parts_, segment().entry_of(slot));
  return row >= 0 && (allowed_ == nullptr || allowed_->contains(row)) ? row : -1;
}

std::vector<SegmentRows::Found> SegmentRows::list() const {
  std::vector<Found> found;
  found.reserve(count_);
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
