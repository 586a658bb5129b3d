#pragma once

#include <span>
#include <vector>

#include "exec/expr_list.h"
#include "plan/nodes.h"

namespace trawl {

// A sort key that is a column of a batch.
struct SortColumn {
  size_t position = 0;
  SortDirection direction = SortDirection::Ascending;
  NullOrder nulls = NullOrder::Last;
};

// Makes each key one of `values`.
inline std::vector<SortColumn> add_sort_keys(std::span<const SortKey> keys, ExprList& values) {
  std::vector<SortColumn> columns;
  columns.reserve(keys.size());
  for (const SortKey& key : keys) {
    columns.push_back({values.add(key.value), key.direction, key.nulls});
  }
  return columns;
}

}  // namespace trawl
