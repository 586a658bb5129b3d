#include "exec/aggregate/merge.h"

#include <algorithm>
#include <iterator>

#include "base/scheduler.h"
#include "exec/morsel_source.h"

namespace trawl {
namespace {

// The groups in a morsel before they are merged, in batches, where the partitions allow.
constexpr size_t morsel_batches = 4;

MorselReader read_results(std::shared_ptr<Groups> groups, const QueryContext& context) {
  groups->seal();
  const size_t size = groups->size();
  return read_in_batches(0, size, context.batch_size,
                         [groups = std::move(groups)](size_t first, size_t count) {
                           return groups->results(first, count);
                         });
}

// Whether a few groups hold many rows' values, as for a median. Finishing them is then most of the
// work.
bool has_heavy_groups(const PartialAggregates& partials, const QueryContext& context) {
  constexpr size_t least_batches = 64;
  size_t rows = 0;
  for (const std::unique_ptr<PartialAggregate>& partial : partials) {
    rows += partial->rows_in_table();
  }
  Groups& first = partials.front()->groups();
  return context.threads > 1 && rows > least_batches * context.batch_size && first.size() > 1 &&
         first.keeps_values();
}

bool is_worth_partitioning(const PartialAggregates& partials, const QueryContext& context) {
  size_t groups = 0;
  for (const std::unique_ptr<PartialAggregate>& partial : partials) {
    if (partial->has_runs()) {
      return true;
    }
    groups += partial->groups().size();
  }
  // Even with nothing to merge, partitions let several threads read a result that is very large.
  const size_t least_batches = partials.size() > 1 ? 2 * morsel_batches : 64 * morsel_batches;
  return context.threads > 1 && groups > least_batches * context.batch_size &&
         groups > partials.size();
}

std::shared_ptr<BatchSource> merge_alone(PartialAggregates partials, const QueryContext& context) {
  const std::shared_ptr<Groups> merged = partials.front()->release_groups();
  for (size_t i = 1; i < partials.size(); ++i) {
    context.cancellation->check();
    const std::unique_ptr<Groups> groups = partials[i]->release_groups();
    groups->seal();
    if (groups->size() > 0) {
      merged->merge(groups->export_rows(0, groups->size()));
    }
  }
  return make_morsel_source(1,
                            [merged, &context](size_t) { return read_results(merged, context); });
}

class PartitionMerger {
 public:
  PartitionMerger(PartialAggregates partials, std::shared_ptr<const AggregateShape> shape,
                  const QueryContext& context)
      : shape_(std::move(shape)), context_(context) {
    const bool is_heavy = has_heavy_groups(partials, context);
    std::vector<std::vector<Run>> released(partials.size());
    parallel_for(context, partials.size(),
                 [&](size_t i) { released[i] = partials[i]->release_runs(); });
    for (std::vector<Run>& runs : released) {
      std::ranges::move(runs, std::back_inserter(runs_));
    }
    partition_alike(runs_, context);
    // Even a few groups may have filled memory with their values.
    morsels_ = is_heavy || shape_->spill_file->size() > 0
                   ? aggregate_partitions
                   : std::min(ceil_divide(rows_in(0, aggregate_partitions),
                                          morsel_batches * context.batch_size),
                              aggregate_partitions);
  }

  size_t morsels() const { return morsels_; }

  std::shared_ptr<Groups> merge(size_t morsel) const {
    const size_t first = morsel * aggregate_partitions / morsels_;
    const size_t end = (morsel + 1) * aggregate_partitions / morsels_;
    auto groups = std::make_shared<Groups>(
        *shape_, make_group_table(shape_->keys, rows_in(first, end), context_.memory), context_);
    for (const Run& run : runs_) {
      context_.cancellation->check();
      run.read(first, end, *shape_->spill_file, context_.memory,
               [&](const GroupRows& rows) { groups->merge(rows); });
    }
    return groups;
  }

 private:
  size_t rows_in(size_t first_partition, size_t end_partition) const {
    size_t rows = 0;
    for (const Run& run : runs_) {
      rows += run.starts[end_partition] - run.starts[first_partition];
    }
    return rows;
  }

  std::shared_ptr<const AggregateShape> shape_;
  const QueryContext& context_;
  std::vector<Run> runs_;
  size_t morsels_ = 0;
};

}  // namespace

std::shared_ptr<BatchSource> merge_partials(PartialAggregates partials,
                                            std::shared_ptr<const AggregateShape> shape,
                                            const QueryContext& context) {
  if (partials.empty()) {
    partials.push_back(std::make_unique<PartialAggregate>(*shape, context));
  }
  if (!is_worth_partitioning(partials, context) && !has_heavy_groups(partials, context)) {
    return merge_alone(std::move(partials), context);
  }
  const auto merger =
      std::make_shared<const PartitionMerger>(std::move(partials), std::move(shape), context);
  return make_morsel_source(merger->morsels(), [merger, &context](size_t morsel) {
    return read_results(merger->merge(morsel), context);
  });
}

}  // namespace trawl
