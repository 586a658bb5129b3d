#pragma once

#include <atomic>
#include <forward_list>
#include <mutex>

#include "plan/nodes.h"

namespace trawl {

enum class Ties : uint8_t { Excluded, Included };

// Marks the rows of `values` that sort before `bound`, a constant vector.
Array<uint8_t> mark_before(const Vector& values, const Vector& bound, SortDirection direction,
                           NullOrder nulls, Ties ties);

// The worst first key that can still be in a top k, shared by the threads and the scan below.
// Rows that tie with it pass, since a later key or an earlier position may put them ahead.
class Threshold final : public RuntimeFilter {
 public:
  Threshold(SortDirection direction, NullOrder nulls) : direction_(direction), nulls_(nulls) {}

  // Says that k rows are known whose first keys are no worse than `bound`.
  void tighten(Value bound);

  size_t select(const Vector& values, Row* selected) const override;
  bool may_pass(const ValueRange& range) const override;
  std::string describe() const override { return "top-k threshold"; }

 private:
  bool is_before(const Value& a, const Value& b) const;

  SortDirection direction_;
  NullOrder nulls_;
  // Every bound stays alive, so that readers need no lock.
  std::atomic<const Value*> bound_ = nullptr;
  std::mutex mutex_;
  std::forward_list<Value> bounds_;
};

}  // namespace trawl
