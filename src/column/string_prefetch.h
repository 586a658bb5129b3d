#pragma once

#include <algorithm>

#include "column/physical.h"

namespace trawl {

// For a loop over strings that is at `row`. Those that came through a join or a partitioning lie
// scattered in memory.
[[gnu::always_inline]] inline void prefetch_string_after(const StringView* strings, size_t row,
                                                         size_t count) {
  constexpr size_t distance = 16;
  __builtin_prefetch(strings[std::min(row + distance, count - 1)].data());
}

}  // namespace trawl
