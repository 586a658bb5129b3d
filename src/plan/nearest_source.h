// A table whose index finds the rows nearest to a vector: what an IndexSearch runs on.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/query_context.h"
#include "column/vector.h"
#include "plan/batch_source.h"

namespace trawl {

// A row for each neighbor of each query. A query's neighbors are adjacent, nearest first.
struct Neighbors {
  Array<Row> queries;
  Vector addresses;
  Vector distances;
  // For EXPLAIN ANALYZE.
  Details details;
};

// A second base for a TableSource. It knows the column, the distance and how many rows to find.
class NearestSource {
 public:
  virtual ~NearestSource() = default;

  // False too if it is set up for no such search.
  virtual bool takes_query(const Type& type) const = 0;
  virtual uint64_t neighbor_count() const = 0;
  // Finds only rows at the `allowed` addresses, if they are given. They are in any order, and may
  // repeat. `queries` is flat. It uses all threads.
  virtual Neighbors find_neighbors(const Vector& queries,
                                   std::optional<std::span<const int64_t>> allowed,
                                   const QueryContext& context) const = 0;
};

}  // namespace trawl
