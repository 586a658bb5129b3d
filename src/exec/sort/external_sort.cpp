#include "exec/sort/external_sort.h"

#include <algorithm>

namespace trawl {
namespace {

// About so many runs are merged at once, unless that would make blocks too small.
constexpr size_t blocks_per_part = 512;
constexpr size_t least_block_weight = 4 << 10;

Vector filled(const Value& value, size_t size) {
  return Vector::constant(value, size).flatten();
}

}  // namespace

ExternalSort::ExternalSort(std::vector<SortColumn> keys, size_t column_count,
                           const SpillSpace& space)
    : keys_(std::move(keys)),
      directory_(space.directory()),
      part_weight_(space.part_weight()),
      block_weight_(std::max(part_weight_ / blocks_per_part, least_block_weight)),
      file_(std::make_shared<SpillFile>(directory_)) {
  keys_.push_back({column_count});
  keys_.push_back({column_count + 1});
}

Overflow ExternalSort::overflow() {
  return [this](std::vector<Collector::Chunk> chunks, const QueryContext& context) {
    write_run(std::move(chunks), context);
  };
}

// One thread has all rows of a position, and its runs are numbered in their order.
void ExternalSort::write_run(std::vector<Collector::Chunk> chunks, const QueryContext& context) {
  std::unique_lock lock(mutex_);
  const Value number = Value::integer(TypeId::Int32, run_count_++);
  lock.unlock();
  std::vector<Batch> batches;
  for (auto& [position, rows] : chunks) {
    rows.columns.push_back(filled(Value::bigint(static_cast<int64_t>(position)), rows.size));
    rows.columns.push_back(filled(number, rows.size));
    batches.push_back(std::move(rows));
  }
  const SortedRows sorted(std::move(batches), std::span(keys_).first(keys_.size() - 2), context);
  SortedRun run{file_};
  run.append(sorted, block_weight_, context);
  lock.lock();
  runs_.push_back(std::move(run));
}

// Merges no more than it must, the oldest and so the shortest runs first.
void ExternalSort::reduce_runs(const QueryContext& context) {
  size_t needed = 0;
  for (const SortedRun& run : runs_) {
    needed += run.largest_block;
  }
  while (needed > part_weight_ && runs_.size() > 2) {
    // Each pass has its own file, which goes away once the next pass has read it.
    if (runs_.front().file == file_) {
      file_ = std::make_shared<SpillFile>(directory_);
    }
    std::vector<SortedRun> some;
    for (size_t taken = 0; some.size() < 2 ||
                           (!runs_.empty() && taken + runs_.front().largest_block <= part_weight_ &&
                            needed + (2 * block_weight_) > part_weight_);
         runs_.pop_front()) {
      taken += runs_.front().largest_block;
      needed -= runs_.front().largest_block;
      some.push_back(std::move(runs_.front()));
    }
    RunMerge merge(std::move(some), keys_, part_weight_, context.memory);
    SortedRun& merged = runs_.emplace_back(file_);
    while (const std::optional<SortedRows> sorted = merge.next(context)) {
      merged.append(*sorted, block_weight_, context);
    }
    needed += merged.largest_block;
  }
}

std::optional<SortedRows> ExternalSort::next(const QueryContext& context) {
  if (!last_merge_) {
    reduce_runs(context);
    std::vector<SortedRun> runs;
    std::ranges::move(runs_, std::back_inserter(runs));
    runs_.clear();
    file_.reset();
    last_merge_.emplace(std::move(runs), keys_, part_weight_, context.memory);
  }
  return last_merge_->next(context);
}

}  // namespace trawl
