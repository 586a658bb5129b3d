// A summary of a build column that lets the probe side's scan drop rows and skip row groups: the
// keys' bounds, with an exact bitmap if they are dense integers and a Bloom filter if not.

#pragma once

#include <memory>

#include "base/query_context.h"
#include "column/vector.h"
#include "plan/table_source.h"

namespace trawl::join {

enum class NullKeys : uint8_t { Fail, Pass };

// What is expected of the column that would be filtered.
struct FilterTarget {
  std::optional<double> rows;
  ColumnStatistics statistics;
};

// Passes every value of the flat `keys`. Null if it would cost more than it saves.
std::shared_ptr<const RuntimeFilter> make_key_filter(const Vector& keys, NullKeys nulls,
                                                     const FilterTarget& target,
                                                     const QueryContext& context);

}  // namespace trawl::join
