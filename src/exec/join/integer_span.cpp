#include "exec/join/integer_span.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/vectorize.h"
#include "exec/join/row_set.h"

namespace trawl::join {
namespace {

struct Bounds {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
};

template <class T>
TRAWL_VECTORIZED Bounds find_bounds(const T* values, const uint8_t* validity, size_t count) {
  constexpr Bounds none;
  int64_t min = none.min;
  int64_t max = none.max;
  if (validity == nullptr) {
    for (size_t row = 0; row < count; ++row) {
      min = std::min<int64_t>(min, values[row]);
      max = std::max<int64_t>(max, values[row]);
    }
  } else {
    for (size_t row = 0; row < count; ++row) {
      const int64_t value = values[row];
      min = std::min(min, validity[row] != 0 ? value : int64_t{none.min});
      max = std::max(max, validity[row] != 0 ? value : int64_t{none.max});
    }
  }
  return {min, max};
}

template <class T>
std::optional<IntegerSpan> span_of(const Vector& column, const QueryContext& context) {
  std::vector<Bounds> chunks(count_chunks(column.size()));
  for_each_chunk(context, column.size(), [&](size_t first, size_t count) {
    const uint8_t* validity = column.may_have_nulls() ? column.validity() + first : nullptr;
    chunks[first / chunk_rows] = find_bounds(column.values<T>() + first, validity, count);
  });
  Bounds all;
  for (const Bounds& chunk : chunks) {
    all = {std::min(all.min, chunk.min), std::max(all.max, chunk.max)};
  }
  if (all.min > all.max) {
    return IntegerSpan{};
  }
  const Int128 size = Int128{all.max} - all.min + 1;
  if (size > std::numeric_limits<uint64_t>::max()) {
    return std::nullopt;
  }
  return IntegerSpan{all.min, static_cast<uint64_t>(size)};
}

}  // namespace

std::optional<IntegerSpan> integer_span(const Vector& column, const QueryContext& context) {
  const PhysicalType type = column.type().physical();
  if (type == PhysicalType::Int64) {
    return span_of<int64_t>(column, context);
  }
  if (type == PhysicalType::Int32) {
    return span_of<int32_t>(column, context);
  }
  if (type == PhysicalType::Bool) {
    return span_of<uint8_t>(column, context);
  }
  return std::nullopt;
}

}  // namespace trawl::join
