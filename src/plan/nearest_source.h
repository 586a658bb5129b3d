// A table whose index finds the rows nearest to a vector: what an IndexSearch runs on.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "column/vector.h"
#include "plan/batch_source.h"

namespace trawl {

struct Neighbor {
  int64_t address = 0;
  // Empty where the distance is NULL.
  std::optional<double> distance;
};

// Serves all the queries of one node. One thread calls it, and it uses them all.
class NearestFinder {
 public:
  virtual ~NearestFinder() = default;

  // For each row of `queries`, its neighbors in any order.
  virtual std::vector<std::vector<Neighbor>> find(const Vector& queries) = 0;
  // For EXPLAIN ANALYZE, over all calls.
  virtual Details details() const = 0;
};

// A second base for a TableSource. It knows the column, the distance and how many rows to find.
class NearestSource {
 public:
  virtual ~NearestSource() = default;

  // False too if it is set up for no such search.
  virtual bool takes_query(const Type& type) const = 0;
  virtual uint64_t neighbor_count() const = 0;
  // Finds only rows at the `allowed` addresses, which strictly ascend, if they are given. The result
  // does not outlive this source or the context.
  virtual std::unique_ptr<NearestFinder> open_finder(
      std::optional<std::span<const int64_t>> allowed, const QueryContext& context) const = 0;
};

}  // namespace trawl
