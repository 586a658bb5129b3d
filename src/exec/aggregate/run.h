// Groups that have left their table, divided so that each partition can be merged by itself.

#pragma once

#include <array>
#include <functional>
#include <span>

#include "exec/aggregate/groups.h"

namespace trawl {

inline constexpr size_t aggregate_partitions = 256;

struct Run {
  // They own their memory, and are charged to the query.
  GroupRows rows;
  // True while the rows are as they came, which is in ascending order of one integer key.
  bool ascends = false;
  // The first row of each partition, then the size. Of an ascending run, not known before
  // partition_alike().
  std::array<Row, aggregate_partitions + 1> starts{};
  // Once it is spilled: a block for each partition. `rows` then only tells how many columns there
  // are.
  std::vector<SpillFile::Block> blocks;

  // Calls `visit` for its groups in a range of partitions, if there are any.
  void read(size_t first, size_t end, const SpillFile& file, const AccountPtr& account,
            const std::function<void(const GroupRows&)>& visit) const;
};

// Does nothing to a run that is spilled already.
void spill(Run& run, SpillFile& file, const AccountPtr& account);

// `hashes` are those of the keys. Rows with equal keys keep their order.
Run make_run(GroupRows rows, std::span<const uint64_t> hashes, const AccountPtr& account);

// Puts each key in the same partition of every run. If all runs ascend, as they do for input that
// is clustered on the key, partitions are ranges of keys and no row moves. Else they go by hash.
void partition_alike(std::span<Run> runs, const QueryContext& context);

}  // namespace trawl
