#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exec/aggregate/code_cache.h"
#include "exec/aggregate/group_table.h"
#include "exec/spill/spill_file.h"
#include "exec/spill/spill_space.h"
#include "plan/nodes.h"

namespace trawl {

// What an aggregation groups by and computes. Only the calls' functions and types matter here.
struct AggregateShape {
  std::vector<Type> keys;
  std::vector<plan::AggregateCall> calls;
  // Where its runs go when memory is short.
  SpillSpacePtr spill_space;
  std::shared_ptr<SpillFile> spill_file;
};

// Groups as flat vectors, the form in which they move between threads and partitions.
struct GroupRows {
  Batch keys;
  // For each call.
  std::vector<std::vector<Vector>> states;

  size_t size() const { return keys.size; }
  GroupRows slice(size_t first, size_t count) const;
};

// A table of keys, with each call's state for each. It belongs to one thread.
class Groups {
 public:
  Groups(const AggregateShape& shape, std::unique_ptr<GroupTable> table,
         const QueryContext& context);

  size_t size() const { return table_ ? table_->size() : keys_.size; }
  // Whether some state grows with its rows, as that of array_agg does.
  bool keeps_values() const;
  bool is_dense() const { return table_->is_dense(); }

  // Each row's group, valid until the next call. With no keys it is empty, and means group 0.
  std::span<const GroupId> assign(const Batch& keys);
  // Adds `size` rows of flat arguments to one call's states.
  void update(size_t call, std::span<const GroupId> groups, std::span<const Vector> arguments,
              size_t size);
  void merge(const GroupRows& rows);

  // Ends the calls above, and allows those below.
  void seal();
  GroupRows export_rows(size_t first, size_t count) const;
  // The keys, then the calls' results. Where there are no keys, it is allowed before seal() too.
  Batch results(size_t first, size_t count) const;

 private:
  void find_or_add(const Batch& keys);

  std::unique_ptr<GroupTable> table_;
  CodeCache cache_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  Array<GroupId> assigned_;
  Batch keys_;
};

}  // namespace trawl
