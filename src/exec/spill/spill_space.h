// Where a query puts what does not fit into its memory, and when.
//
// An operator spills once the query holds a quarter of its limit, which leaves room for copies, for
// indexes and for the operators around it. It then works in *parts* of a size that surely fits.

#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "base/memory.h"
#include "column/vector.h"

namespace trawl {

// What sorting or indexing adds to a row.
inline constexpr size_t working_bytes_per_row = 24;

inline size_t weight_of(const Batch& rows) {
  return rows.byte_size() + (rows.size * working_bytes_per_row);
}

// Thread-safe.
class SpillSpace {
 public:
  // With no directory, nothing spills.
  SpillSpace(std::string directory, AccountPtr query_memory)
      : directory_(std::move(directory)), memory_(std::move(query_memory)) {}

  const std::string& directory() const { return directory_; }

  // `uncharged` is what the caller is about to need.
  bool is_short(size_t uncharged = 0) const {
    return !directory_.empty() && memory_->used() + uncharged > memory_->limit() / 4;
  }
  // The weight of a part. An operator with less than this gains too little by spilling.
  size_t part_weight() const { return std::min<size_t>(memory_->limit() / 12, size_t{1} << 30U); }

 private:
  std::string directory_;
  AccountPtr memory_;
};

using SpillSpacePtr = std::shared_ptr<const SpillSpace>;

}  // namespace trawl
