// Sorted runs are written in small blocks, whose first rows, the *fences*, stay in memory. The
// merge reads blocks in the order of their fences, a part at a time, and sorts them with the
// in-memory sort. What comes before the next fence is final. The rest, at most a block of each run,
// is carried on.

#include "exec/sort/external_sort.h"

#include <algorithm>

#include "exec/concatenate.h"

namespace trawl {
namespace {

// The carried rows fill a part once there are this many runs.
constexpr size_t blocks_per_run = 256;

Vector filled(const Value& value, size_t size) {
  return Vector::constant(value, size).flatten();
}

Batch copy_of(const Batch& rows, Rows chosen, const AccountPtr& account) {
  BatchBuilder copy(account);
  copy.append(rows, chosen);
  return copy.finish();
}

}  // namespace

ExternalSort::ExternalSort(std::vector<SortColumn> keys, size_t column_count,
                           const SpillSpace& space)
    : keys_(std::move(keys)), part_weight_(space.part_weight()), file_(space.directory()) {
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
  const Value run = Value::integer(TypeId::Int32, run_count_++);
  lock.unlock();
  std::vector<Batch> batches;
  for (auto& [position, rows] : chunks) {
    rows.columns.push_back(filled(Value::bigint(static_cast<int64_t>(position)), rows.size));
    rows.columns.push_back(filled(run, rows.size));
    batches.push_back(std::move(rows));
  }
  const SortedRows sorted(std::move(batches), std::span(keys_).first(keys_.size() - 2), context);
  const size_t block_rows = std::max<size_t>(sorted.size() / blocks_per_run, 16);
  std::vector<SpillFile::Block> blocks;
  std::vector<Row> fences;
  // A few blocks at a time, so that the run is not held twice.
  for (size_t first = 0; first < sorted.size(); first += 16 * block_rows) {
    context.cancellation->check();
    const size_t count = std::min(16 * block_rows, sorted.size() - first);
    std::vector<Row> cuts;
    for (size_t cut = 0; cut < count; cut += block_rows) {
      cuts.push_back(static_cast<Row>(cut));
      fences.push_back(sorted.order[first + cut]);
    }
    cuts.push_back(static_cast<Row>(count));
    std::ranges::copy(file_.write(sorted.rows.take(sorted.range(first, count)), cuts),
                      std::back_inserter(blocks));
  }
  // Only the keys are compared.
  Batch fence_rows = sorted.rows;
  for (size_t i = 0; i < fence_rows.columns.size(); ++i) {
    if (std::ranges::count(keys_, i, &SortColumn::position) == 0) {
      fence_rows.columns[i] = Vector::nulls(fence_rows.columns[i].type(), fence_rows.size);
    }
  }
  fence_rows = copy_of(fence_rows, fences, context.memory);
  lock.lock();
  blocks_.insert(blocks_.end(), blocks.begin(), blocks.end());
  fence_parts_.push_back(std::move(fence_rows));
}

std::optional<SortedRows> ExternalSort::next(const QueryContext& context) {
  if (!fences_) {
    fences_.emplace(std::move(fence_parts_), keys_, context);
  }
  if (next_fence_ == fences_->size()) {
    return std::nullopt;
  }
  std::vector<Batch> batches;
  if (carried_.size > 0) {
    batches.push_back(std::exchange(carried_, {}));
  }
  for (size_t weight = 0; next_fence_ < fences_->size() && weight < part_weight_;) {
    context.cancellation->check();
    batches.push_back(file_.read(blocks_[fences_->order[next_fence_++]], context.memory));
    weight += weight_of(batches.back());
  }
  if (next_fence_ == fences_->size()) {
    return SortedRows(std::move(batches), keys_, context);
  }
  // The fence is sorted with the rows, after those that tie with it, which precede it in its run.
  batches.push_back(fences_->rows.take(fences_->range(next_fence_, 1)));
  SortedRows sorted(std::move(batches), keys_, context);
  const size_t place = std::ranges::find(sorted.order, sorted.size() - 1) - sorted.order.begin();
  carried_ =
      copy_of(sorted.rows, sorted.range(place + 1, sorted.size() - place - 1), context.memory);
  sorted.order.resize(place);
  return sorted;
}

}  // namespace trawl
