// A window's input in its order, and where each row stands in it.

#pragma once

#include <span>
#include <vector>

#include "exec/sort/sorted_rows.h"

namespace trawl {

// A *place* is a position in the sorted order.
struct Standing {
  Row place;
  Row partition_first;
  Row partition_end;
  // The numbers of its set of peers, and of the first such set in its partition.
  Row peer_set;
  Row first_peer_set;

  int64_t partition_rows() const { return partition_end - partition_first; }
};

enum class Peers : uint8_t {
  Ignored,  // each partition counts as one set
  Needed,
};

class Partitions {
 public:
  // The first `partition_keys` of `keys` make the partitions.
  Partitions(std::vector<Batch> batches, std::span<const SortColumn> keys, size_t partition_keys,
             Peers peers, const QueryContext& context);

  size_t size() const { return sorted_.size(); }
  const SortedRows& sorted() const { return sorted_; }
  // The places of each partition's first row, and then size().
  Rows partition_starts() const { return partition_starts_; }
  // The same for the sets of peers.
  Rows peer_starts() const { return peer_starts_.empty() ? partition_starts_ : peer_starts_; }

  Array<Standing> standings(Row first, size_t count) const;
  // An input column's values at these places, or NULL for `nowhere`.
  Vector values_at(size_t column, Rows places) const;

  static constexpr Row nowhere = UINT32_MAX;

 private:
  SortedRows sorted_;
  Array<Row> partition_starts_;
  Array<Row> peer_starts_;
};

// A window function over all partitions. Any number of threads may use it.
class WindowFunction {
 public:
  virtual ~WindowFunction() = default;
  // For consecutive places.
  virtual Vector compute(std::span<const Standing> standings) const = 0;
};

}  // namespace trawl
