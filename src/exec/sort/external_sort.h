// A stable sort of more rows than fit into memory.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "exec/sort/sorted_rows.h"
#include "exec/spill/overflow.h"
#include "exec/spill/spill_file.h"

namespace trawl {

class ExternalSort {
 public:
  // The rows have `column_count` columns.
  ExternalSort(std::vector<SortColumn> keys, size_t column_count, const SpillSpace& space);

  // Sorts what it is given into a run. It refers to this object.
  Overflow overflow();
  uint64_t spilled_bytes() const { return file_.size(); }

  // The next rows in order, about a part of them; empty at the end. They have further columns.
  std::optional<SortedRows> next(const QueryContext& context);

 private:
  void write_run(std::vector<Collector::Chunk> chunks, const QueryContext& context);

  // The given ones, and then the two that tell a row's place in the input.
  std::vector<SortColumn> keys_;
  size_t part_weight_;
  SpillFile file_;
  std::mutex mutex_;
  int32_t run_count_ = 0;
  std::vector<SpillFile::Block> blocks_;
  // The first row of each.
  std::vector<Batch> fence_parts_;

  std::optional<SortedRows> fences_;
  size_t next_fence_ = 0;
  // Read already, and not before the next fence.
  Batch carried_;
};

}  // namespace trawl
