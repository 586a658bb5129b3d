#include "exec/sort/threshold.h"

#include <numeric>

#include "column/selection.h"

namespace trawl {

Array<uint8_t> mark_before(const Vector& values, const Vector& bound, SortDirection direction,
                           NullOrder nulls, Ties ties) {
  const size_t size = values.size();
  const bool nulls_first = nulls == NullOrder::First;
  const bool with_ties = ties == Ties::Included;
  Array<uint8_t> marks(size);
  if (bound.is_null(0)) {
    read_validity(values, marks.data());
    for (uint8_t& mark : marks) {
      mark = (mark != 0 ? !nulls_first : with_ties) ? 1 : 0;
    }
    return marks;
  }

  const CompareOp less = with_ties ? CompareOp::LessEqual : CompareOp::Less;
  const Vector before =
      compare(direction == SortDirection::Ascending ? less : mirror(less), values, bound);
  const auto* is_before = before.values<uint8_t>();
  uint8_t* marked = marks.data();
  if (const uint8_t* validity = before.validity()) {
    const uint8_t null_mark = nulls_first ? 1 : 0;
    for (size_t i = 0; i < size; ++i) {
      marked[i] = (validity[i] & is_before[i]) | ((validity[i] ^ 1U) & null_mark);
    }
  } else {
    std::copy_n(is_before, size, marked);
  }
  return marks;
}

bool Threshold::is_before(const Value& a, const Value& b) const {
  if (a.is_null() || b.is_null()) {
    return a.is_null() != b.is_null() && a.is_null() == (nulls_ == NullOrder::First);
  }
  const int order = compare_values(a, b);
  return direction_ == SortDirection::Ascending ? order < 0 : order > 0;
}

void Threshold::tighten(Value bound) {
  const auto is_tighter = [&] {
    const Value* present = bound_.load(std::memory_order_acquire);
    return present == nullptr || is_before(bound, *present);
  };
  // Every thread may offer a bound for each batch, and few of those are news.
  if (!is_tighter()) {
    return;
  }
  const std::lock_guard lock(mutex_);
  if (is_tighter()) {
    bounds_.push_front(std::move(bound));
    bound_.store(&bounds_.front(), std::memory_order_release);
  }
}

size_t Threshold::select(const Vector& values, Row* selected) const {
  const size_t size = values.size();
  const Value* bound = bound_.load(std::memory_order_acquire);
  if (bound == nullptr || size == 0) {
    std::iota(selected, selected + size, 0);
    return size;
  }
  const Array<uint8_t> marks =
      mark_before(values, Vector::constant(*bound, size), direction_, nulls_, ties_);
  return select_set(marks.data(), size, selected);
}

bool Threshold::may_pass(const ValueRange& range) const {
  const Value* bound = bound_.load(std::memory_order_acquire);
  if (bound == nullptr) {
    return true;
  }
  const bool nulls_first = nulls_ == NullOrder::First;
  if (range.may_have_nulls && (nulls_first || bound->is_null())) {
    return true;
  }
  if (!range.may_have_values) {
    return false;
  }
  if (bound->is_null()) {
    return !nulls_first;
  }
  const Value& best = best_of(range);
  return best.is_null() ||
         (ties_ == Ties::Included ? !is_before(*bound, best) : is_before(best, *bound));
}

const Value& Threshold::best_of(const ValueRange& range) const {
  return direction_ == SortDirection::Ascending ? range.min : range.max;
}

// Ranges without bounds come last, when the most rows can be dropped from them.
bool Threshold::promises_more(const ValueRange& a, const ValueRange& b) const {
  return !best_of(a).is_null() && (best_of(b).is_null() || is_before(best_of(a), best_of(b)));
}

}  // namespace trawl
