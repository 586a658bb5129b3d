#pragma once

#include <cstdint>
#include <span>

#include "base/query_context.h"
#include "column/vector.h"
#include "exec/sort/sort_column.h"

namespace trawl {

// The first `limit` rows of a flat batch in the order of `keys`. Stable, and parallel.
Array<Row> sort_rows(const Batch& rows, std::span<const SortColumn> keys,
                     const QueryContext& context, size_t limit = SIZE_MAX);

}  // namespace trawl
