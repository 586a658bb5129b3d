#include "exec/join/ranked_column.h"

#include <algorithm>

#include "exec/join/parallel_sort.h"

namespace trawl::join {
namespace {

template <class T>
Vector sort_and_rank(const Vector& column, Rows rows, Row* ranks, const QueryContext& context) {
  struct Item {
    T value;
    Row row;
  };
  Array<Item> items(rows.size(), context.memory);
  std::ranges::transform(rows, items.data(),
                         [&](Row row) { return Item{column.values<T>()[row], row}; });
  parallel_sort(
      std::span(items.data(), items.size()),
      [](const Item& a, const Item& b) { return sql_less(a.value, b.value); }, context);

  Array<T> sorted(rows.size(), context.memory);
  Row rank = 0;
  for (Row i = 0; i < items.size(); ++i) {
    sorted[i] = items[i].value;
    rank = sql_equal(sorted[i], sorted[rank]) ? rank : i;
    ranks[items[i].row] = rank;
  }
  Vector result = Vector::wrap(column.type(), rows.size(), std::move(sorted).release());
  if constexpr (std::is_same_v<T, StringView>) {
    result.keep_alive(column.strings());
  }
  return result;
}

// Binary searches for all values in step, so that their cache misses overlap.
template <class T, class Precedes>
void count_preceding(const Vector& sorted, const Vector& values, Precedes precedes, Row* counts) {
  const T* haystack = sorted.values<T>();
  const T* needles = values.values<T>();
  const size_t size = values.size();
  std::fill_n(counts, size, 0);
  // Each answer is one of the `choices` numbers from counts[i] on.
  for (size_t choices = sorted.size() + 1; choices > 1; choices -= choices / 2) {
    const auto half = static_cast<Row>(choices / 2);
    for (size_t i = 0; i < size; ++i) {
      counts[i] += half * static_cast<Row>(precedes(haystack[counts[i] + half - 1], needles[i]));
    }
  }
}

}  // namespace

RankedColumn::RankedColumn(const Vector& column, Rows rows, const QueryContext& context)
    : ranks_(column.size(), context.memory) {
  sorted_ = visit_scalar_type(column.type().physical(), [&]<class T>() {
    return sort_and_rank<T>(column, rows, ranks_.data(), context);
  });
}

void RankedColumn::find_boundaries(CompareOp op, const Vector& values, Row* boundaries) const {
  visit_scalar_type(values.type().physical(), [&]<class T>() {
    if (op == CompareOp::LessEqual || op == CompareOp::Greater) {
      const auto not_greater = [](const T& a, const T& b) { return !sql_less(b, a); };
      count_preceding<T>(sorted_, values, not_greater, boundaries);
    } else {
      const auto less = [](const T& a, const T& b) { return sql_less(a, b); };
      count_preceding<T>(sorted_, values, less, boundaries);
    }
  });
}

}  // namespace trawl::join
