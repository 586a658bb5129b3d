#pragma once

#include <cstdint>
#include <optional>

#include "base/query_context.h"
#include "column/vector.h"

namespace trawl::join {

// The integers from the least to the greatest value of a column.
struct IntegerSpan {
  int64_t min = 0;
  // 0 if all rows are NULL.
  uint64_t size = 0;
};

// Empty unless the flat `column` holds integers of at most 64 bits, and the size fits as many.
std::optional<IntegerSpan> integer_span(const Vector& column, const QueryContext& context);

}  // namespace trawl::join
