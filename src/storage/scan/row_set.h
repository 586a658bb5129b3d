#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "column/vector.h"

namespace trawl {

// Ascending positions: base + offsets[i], or base + i where there are no offsets. It borrows them
// from an Array, whose padding SIMD loops may read.
struct RowSet {
  int64_t base = 0;
  const Row* offsets = nullptr;
  size_t size = 0;

  static RowSet range(int64_t first, size_t size) { return {first, nullptr, size}; }
  // Gives a range if the offsets have no gaps.
  static RowSet of(int64_t base, Rows offsets) {
    if (!offsets.empty() && offsets.back() - offsets.front() + 1 == offsets.size()) {
      return range(base + offsets.front(), offsets.size());
    }
    return {base, offsets.data(), offsets.size()};
  }

  bool is_range() const { return offsets == nullptr; }
  int64_t operator[](size_t i) const {
    return base + (is_range() ? static_cast<int64_t>(i) : offsets[i]);
  }

  // These three are for a set that is not empty.
  int64_t front() const { return (*this)[0]; }
  int64_t back() const { return (*this)[size - 1]; }
  size_t extent() const { return static_cast<size_t>(back() - front() + 1); }

  RowSet slice(size_t first, size_t count) const {
    return is_range() ? range((*this)[first], count) : of(base, {offsets + first, count});
  }
  // The same rows, counted from `origin`.
  RowSet relative_to(int64_t origin) const { return {base - origin, offsets, size}; }

  size_t count_below(int64_t end) const {
    if (size == 0 || back() < end) {
      return size;
    }
    if (end <= base) {
      return 0;
    }
    const auto limit = static_cast<size_t>(end - base);
    return is_range() ? limit : std::lower_bound(offsets, offsets + size, limit) - offsets;
  }
};

}  // namespace trawl
