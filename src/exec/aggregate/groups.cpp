#include "exec/aggregate/groups.h"

#include <algorithm>

namespace trawl {
namespace {

constexpr size_t most_groups = INT32_MAX;

}  // namespace

GroupRows GroupRows::slice(size_t first, size_t count) const {
  GroupRows part{keys.slice(first, count), states};
  for (std::vector<Vector>& call : part.states) {
    for (Vector& state : call) {
      state = state.slice(first, count);
    }
  }
  return part;
}

Groups::Groups(const AggregateShape& shape, std::unique_ptr<GroupTable> table,
               const QueryContext& context)
    : table_(std::move(table)), cache_(context.memory) {
  for (const plan::AggregateCall& call : shape.calls) {
    const std::vector<Argument> arguments = describe_arguments(call.arguments);
    accumulators_.push_back(
        call.function->make_accumulator({arguments, call.column.type}, context));
    accumulators_.back()->resize(size());
  }
}

bool Groups::keeps_values() const {
  return std::ranges::any_of(accumulators_, [](const std::unique_ptr<Accumulator>& accumulator) {
    return std::ranges::any_of(accumulator->export_states(0, 0),
                               [](const Vector& state) { return state.type().is_list(); });
  });
}

std::span<const GroupId> Groups::assign(const Batch& keys) {
  if (keys.columns.empty()) {
    return {};
  }
  find_or_add(keys);
  return assigned_;
}

void Groups::find_or_add(const Batch& keys) {
  const size_t old_size = size();
  if (old_size + keys.size > most_groups) {
    throw error(sqlstate::limit_exceeded, "too many groups: one partition has over {}",
                most_groups);
  }
  assigned_.resize(keys.size);
  cache_.find_or_add(*table_, keys, assigned_.data());
  if (size() > old_size) {
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
      accumulator->resize(size());
    }
  }
}

void Groups::update(size_t call, std::span<const GroupId> groups, std::span<const Vector> arguments,
                    size_t size) {
  if (table_->size() == 1) {
    accumulators_[call]->update_one(0, arguments, size);
  } else {
    accumulators_[call]->update(groups, arguments);
  }
}

void Groups::merge(const GroupRows& rows) {
  find_or_add(rows.keys);
  for (size_t call = 0; call < accumulators_.size(); ++call) {
    accumulators_[call]->merge(assigned_, rows.states[call]);
  }
}

void Groups::seal() {
  keys_.size = size();
  keys_.columns = table_->release_keys();
  table_.reset();
}

GroupRows Groups::export_rows(size_t first, size_t count) const {
  GroupRows rows{keys_.slice(first, count)};
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    rows.states.push_back(accumulator->export_states(static_cast<GroupId>(first), count));
  }
  return rows;
}

Batch Groups::results(size_t first, size_t count) const {
  Batch batch = keys_.slice(first, count);
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    batch.columns.push_back(accumulator->results(static_cast<GroupId>(first), count));
  }
  return batch;
}

}  // namespace trawl
