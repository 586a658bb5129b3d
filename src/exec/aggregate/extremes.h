// An aggregation that wants only the least or greatest value of a column, or both, need not read
// the row groups whose statistics show nothing beyond what it has seen.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/aggregate/groups.h"
#include "exec/lowering.h"
#include "exec/sort/threshold.h"

namespace trawl {

class Extremes {
 public:
  // For calls without groups. Empty unless they are all such, and `input` is a plain scan.
  static std::optional<Extremes> of(std::span<const plan::AggregateCall> calls, const Plan& input);

  // For the input.
  ColumnFilter filter() const;
  // Takes note of one thread's results so far. Thread-safe.
  void tighten(const Groups& group) const;

 private:
  ColumnId column_{};
  // One for each call.
  std::vector<std::shared_ptr<Threshold>> thresholds_;
};

}  // namespace trawl
