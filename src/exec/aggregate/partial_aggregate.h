// One thread's share of an aggregation.
//
// Rows are gathered into a table that fits the cache. When it is full its groups are set aside as
// runs, and it starts anew. What the runs show steers the next table: if keys come back from run
// to run it is made larger, which bounds memory by the number of groups, and if hardly two rows
// shared a group it looks nothing up. Once memory has been short, all runs go to disk.

#pragma once

#include <vector>

#include "exec/aggregate/distinct_sketch.h"
#include "exec/aggregate/run.h"

namespace trawl {

class PartialAggregate {
 public:
  // Both outlive this.
  PartialAggregate(const AggregateShape& shape, const QueryContext& context);

  // As Groups::assign(), for groups().
  std::span<const GroupId> assign(const Batch& keys);
  Groups& groups() { return *groups_; }

  size_t rows_in_table() const { return rows_in_table_; }
  bool has_runs() const { return !runs_.empty(); }
  // Each of these ends the partial aggregate. Runs are in the order of their input.
  std::unique_ptr<Groups> release_groups() { return std::move(groups_); }
  std::vector<Run> release_runs();

 private:
  bool is_full() const;
  // Whether so many groups, with the rows in the table, are worth writing to disk.
  bool should_spill(size_t groups) const;
  void set_groups_aside();
  std::unique_ptr<GroupTable> choose_next_table(size_t groups);

  const AggregateShape& shape_;
  const QueryContext& context_;
  std::unique_ptr<Groups> groups_;
  size_t capacity_;
  size_t rows_in_table_ = 0;

  std::vector<Run> runs_;
  bool is_spilling_ = false;
  size_t groups_in_runs_ = 0;
  DistinctSketch keys_in_runs_;
};

}  // namespace trawl
