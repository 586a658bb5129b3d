#include "exec/aggregate/partial_aggregate.h"

#include <algorithm>

#include "column/hashing.h"

namespace trawl {
namespace {

// Sizes are counted in batches, so that a small batch size takes small inputs down every path.
constexpr size_t table_batches = 32;
constexpr size_t run_batches = 16;
constexpr size_t least_spilled_batches = 2;
constexpr size_t dense_capacity_factor = 8;
constexpr size_t greatest_capacity = size_t{1} << 27U;

// Runs hold this many groups per distinct key before the table grows.
constexpr double tolerated_repetition = 1.5;
// Above this many groups per row, looking keys up does not pay.
constexpr double useless_reduction = 0.9;

}  // namespace

PartialAggregate::PartialAggregate(const AggregateShape& shape, const QueryContext& context)
    : shape_(shape),
      context_(context),
      groups_(std::make_unique<Groups>(shape, make_group_table(shape.keys, 0, context.memory),
                                       context)),
      // A thread that works alone has nothing to merge, so partitioning would be pure cost.
      capacity_(context.threads == 1 ? greatest_capacity : table_batches * context.batch_size) {}

std::span<const GroupId> PartialAggregate::assign(const Batch& keys) {
  if (is_full()) {
    const size_t groups = groups_->size();
    set_groups_aside();
    groups_ = std::make_unique<Groups>(shape_, choose_next_table(groups), context_);
    rows_in_table_ = 0;
  }
  rows_in_table_ += keys.size;
  return groups_->assign(keys);
}

bool PartialAggregate::is_full() const {
  return groups_->size() >= capacity_ * (groups_->is_dense() ? dense_capacity_factor : 1) ||
         should_spill(groups_->size());
}

bool PartialAggregate::should_spill(size_t groups) const {
  const size_t least = least_spilled_batches * context_.batch_size;
  return !shape_.keys.empty() && shape_.spill_space->is_short() &&
         (groups >= least || (rows_in_table_ >= least && groups_->keeps_values()));
}

std::unique_ptr<GroupTable> PartialAggregate::choose_next_table(size_t groups) {
  const double distinct = keys_in_runs_.estimate();
  if (static_cast<double>(groups_in_runs_) > tolerated_repetition * distinct) {
    capacity_ = std::max(capacity_, std::min(static_cast<size_t>(2 * distinct), greatest_capacity));
  } else if (static_cast<double>(groups) >
             useless_reduction * static_cast<double>(rows_in_table_)) {
    return make_appending_table(context_.memory);
  }
  // A table that has filled memory once should not start out doing so.
  const size_t expected = is_spilling_ ? 0 : groups + (2 * context_.batch_size);
  return make_group_table(shape_.keys, expected, context_.memory);
}

std::vector<Run> PartialAggregate::release_runs() {
  set_groups_aside();
  return std::move(runs_);
}

void PartialAggregate::set_groups_aside() {
  if (!is_spilling_ && should_spill(groups_in_runs_ + groups_->size())) {
    is_spilling_ = true;
    for (Run& run : runs_) {
      spill(run, *shape_.spill_file, context_.memory);
    }
  }
  groups_->seal();
  const size_t size = groups_->size();
  const size_t runs = std::max<size_t>(size / (run_batches * context_.batch_size), 1);
  const size_t run_size = ceil_divide(size, runs);
  for (size_t first = 0; first < size; first += run_size) {
    context_.cancellation->check();
    GroupRows rows = groups_->export_rows(first, std::min(run_size, size - first));
    Array<uint64_t> hashes(rows.size(), context_.memory);
    hash_rows(rows.keys.columns, rows.size(), hashes.data());
    keys_in_runs_.add(hashes);
    runs_.push_back(make_run(std::move(rows), hashes, context_.memory));
    if (is_spilling_) {
      spill(runs_.back(), *shape_.spill_file, context_.memory);
    }
  }
  groups_in_runs_ += size;
  groups_.reset();
}

}  // namespace trawl
