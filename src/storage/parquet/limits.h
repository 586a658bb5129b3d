// Bounds on what a few bytes of a file may expand to, since a run of any length takes only a few.

#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace trawl::pq {

inline constexpr uint64_t max_expanded_values = uint64_t{1} << 28U;

// Call it before allocating for each of so many values of `holder`.
inline void limit_values(uint64_t count, std::string_view holder) {
  if (count > max_expanded_values) {
    throw error(sqlstate::limit_exceeded, "{} has more than {} values", holder,
                max_expanded_values);
  }
}

}  // namespace trawl::pq
