// A stable sort of more rows than fit into memory. While there are more runs than one merge can
// hold, some are merged into a longer one.

#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/sort/sorted_run.h"
#include "exec/spill/overflow.h"

namespace trawl {

class ExternalSort {
 public:
  // The rows have `column_count` columns.
  ExternalSort(std::vector<SortColumn> keys, size_t column_count, const SpillSpace& space);

  // Sorts what it is given into a run. It refers to this object.
  Overflow overflow();
  // By overflow(). Valid until next() is called.
  uint64_t spilled_bytes() const { return file_->size(); }

  // The next rows in order, at least one and about a part of them; empty at the end. They have
  // further columns.
  std::optional<SortedRows> next(const QueryContext& context);

 private:
  void write_run(std::vector<Collector::Chunk> chunks, const QueryContext& context);
  void reduce_runs(const QueryContext& context);

  // The given ones, and then the two that tell a row's place in the input.
  std::vector<SortColumn> keys_;
  std::string directory_;
  size_t part_weight_;
  size_t block_weight_;
  // Where new runs go.
  std::shared_ptr<SpillFile> file_;
  std::mutex mutex_;
  int32_t run_count_ = 0;
  std::deque<SortedRun> runs_;
  std::optional<RunMerge> last_merge_;
};

}  // namespace trawl
