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
// Rows that tie with it usually pass, since a later key or an earlier position may put them ahead.
class Threshold final : public RuntimeFilter {
 public:
  Threshold(SortDirection direction, NullOrder nulls, Ties ties = Ties::Included)
      : direction_(direction), nulls_(nulls), ties_(ties) {}

  // Says that k rows are known whose first keys are no worse than `bound`.
  void tighten(Value bound);

  size_t select(const Vector& values, Row* selected) const override;
  bool may_pass(const ValueRange& range) const override;
  std::string describe() const override { return "top-k threshold"; }
  // Whether the best value that `a` allows comes before the best that `b` does. A weak order.
  bool promises_more(const ValueRange& a, const ValueRange& b) const;

 private:
  bool is_before(const Value& a, const Value& b) const;
  // NULL if it is unknown.
  const Value& best_of(const ValueRange& range) const;

  SortDirection direction_;
  NullOrder nulls_;
  Ties ties_;
  // Every bound stays alive, so that readers need no lock.
  std::atomic<const Value*> bound_ = nullptr;
  std::mutex mutex_;
  std::forward_list<Value> bounds_;
};

}  // namespace trawl
