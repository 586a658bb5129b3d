#pragma once

#include <span>
#include <vector>

#include "plan/table_source.h"

namespace trawl {

// A run-time filter that tightens with the rows that it sees, and whose owner takes morsels in any
// order. A scan that starts with the most promising ones can skip most others. The morsels keep
// their numbers.
class OrderingFilter : public RuntimeFilter {
 public:
  // The positions of `ranges`, the most promising first.
  virtual std::vector<size_t> best_first(std::span<const ValueRange> ranges) const = 0;
};

}  // namespace trawl
