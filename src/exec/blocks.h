#pragma once

#include <algorithm>

#include "base/numeric.h"
#include "base/query_context.h"
#include "base/scheduler.h"

namespace trawl {

// Divides a pass over an array among the threads. Few rows are one block, for the calling thread.
class Blocks {
 public:
  Blocks(size_t rows, const QueryContext& context)
      : context_(context),
        rows_(rows),
        block_rows_(std::max(least_rows(context),
                             std::min(rows / (context.threads * blocks_per_thread), most_rows))) {}

  // What is worth a thread's while.
  static size_t least_rows(const QueryContext& context) { return 8 * context.batch_size; }

  size_t count() const { return ceil_divide(rows_, block_rows_); }

  // Calls `task(block, first_row, end_row)` for each block.
  template <class Task>
  void for_each(const Task& task) const {
    if (count() == 1) {
      task(0, 0, rows_);
      return;
    }
    parallel_for(context_, count(), [&](size_t block) {
      context_.cancellation->check();
      task(block, block * block_rows_, std::min((block + 1) * block_rows_, rows_));
    });
  }

 private:
  static constexpr size_t blocks_per_thread = 4;
  // Keeps checks for cancellation milliseconds apart.
  static constexpr size_t most_rows = size_t{1} << 20U;

  const QueryContext& context_;
  size_t rows_;
  size_t block_rows_;
};

}  // namespace trawl
