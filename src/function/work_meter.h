#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "base/cancellation.h"

namespace trawl {

// Checks for cancellation inside work that one batch does not bound, such as sorting a group or
// matching long texts. A step is a few nanoseconds' work: a comparison, a row, a byte.
class WorkMeter {
 public:
  explicit WorkMeter(std::shared_ptr<Cancellation> cancellation)
      : cancellation_(std::move(cancellation)) {}

  void add(size_t steps = 1) {
    steps_ += steps;
    if (steps_ >= steps_between_checks) {
      steps_ = 0;
      cancellation_->check();
    }
  }

 private:
  static constexpr size_t steps_between_checks = size_t{1} << 16U;

  std::shared_ptr<Cancellation> cancellation_;
  size_t steps_ = 0;
};

}  // namespace trawl
