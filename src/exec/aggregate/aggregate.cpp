// The input is read once. Plain calls are updated as it passes. The rows for a call with DISTINCT
// are first aggregated themselves, those for one with ORDER BY are sorted, and each kind is then
// gathered into partial aggregates of its own, in which all other calls stay empty. One merge of
// all the partial aggregates gives the result.

#include "exec/aggregate/aggregate.h"

#include <algorithm>

#include "exec/aggregate/aggregate_sink.h"
#include "exec/aggregate/merge.h"
#include "exec/blocks.h"
#include "exec/filter.h"
#include "exec/project.h"
#include "exec/sort/sorted_rows.h"

namespace trawl {
namespace {

using Sinks = std::vector<std::unique_ptr<AggregateSink>>;

// Gives a feed's calls the rows that it kept.
class KeptRowsSink final : public Sink {
 public:
  KeptRowsSink(const AggregateShape& shape, const Feed& feed, const QueryContext& context)
      : key_count_(shape.keys.size()),
        feed_(feed),
        partial_(std::make_unique<PartialAggregate>(shape, context)) {}

  void consume(Batch batch, MorselPosition /*position*/) override {
    const auto first_value = batch.columns.begin() + static_cast<ptrdiff_t>(key_count_);
    Batch values{{first_value, batch.columns.end()}, batch.size};
    batch.columns.resize(key_count_);
    const std::span<const GroupId> groups = partial_->assign(batch);
    feed_.update(partial_->groups(), groups, std::move(values));
  }

  std::unique_ptr<PartialAggregate> release() { return std::move(partial_); }

 private:
  size_t key_count_;
  const Feed& feed_;
  std::unique_ptr<PartialAggregate> partial_;
};

class Aggregation {
 public:
  Aggregation(std::vector<Expr> keys, std::vector<plan::AggregateCall> calls, Lowering& lowering)
      : keys_(std::move(keys)), lowering_(lowering), context_(lowering.context()) {
    for (const Expr& key : keys_) {
      shape_->keys.push_back(key.type());
    }
    shape_->calls = std::move(calls);
    shape_->spill_space = lowering.spill_space();
    shape_->spill_file = std::make_shared<SpillFile>(shape_->spill_space->directory());
    feeds_ = make_feeds(*shape_, context_);
  }

  ColumnSet input_columns() const {
    ColumnSet columns = referenced_columns(keys_);
    for (const Feed& feed : feeds_) {
      columns.insert(referenced_columns(feed.values.values()));
      if (feed.filter) {
        columns.insert(referenced_columns(*feed.filter));
      }
    }
    return columns;
  }

  std::shared_ptr<BatchSource> run(Stream input, const Extremes* extremes) {
    const std::vector<ColumnId> layout = input.layout;
    const Sinks sinks = lowering_.drain(std::move(input), [&] {
      return std::make_unique<AggregateSink>(*shape_, keys_, feeds_, extremes, layout, context_);
    });
    for (const std::unique_ptr<AggregateSink>& sink : sinks) {
      if (std::unique_ptr<PartialAggregate> direct = sink->release_direct()) {
        partials_.push_back(std::move(direct));
      }
    }
    for (size_t feed = 0; feed < feeds_.size(); ++feed) {
      if (feeds_[feed].deduplication) {
        finish_distinct(sinks, feed);
      } else if (!feeds_[feed].order.empty()) {
        finish_ordered(sinks, feed);
      }
    }
    std::shared_ptr<BatchSource> result = merge_partials(std::move(partials_), shape_, context_);
    if (const uint64_t bytes = shape_->spill_file->size() + sorted_bytes_; bytes > 0) {
      lowering_.note("spilled bytes", std::to_string(bytes));
    }
    return result;
  }

 private:
  void finish_distinct(const Sinks& sinks, size_t index) {
    const Feed& feed = feeds_[index];
    PartialAggregates parts;
    for (const std::unique_ptr<AggregateSink>& sink : sinks) {
      parts.push_back(sink->release_distinct(index));
    }
    Stream rows = Stream::from(merge_partials(std::move(parts), feed.deduplication, context_), {});
    if (!feed.order.empty()) {
      feed_in_order(
          feed, collect_or_overflow(std::move(rows), lowering_, feed.external_sort->overflow()));
      return;
    }
    const auto make_sink = [&] { return std::make_unique<KeptRowsSink>(*shape_, feed, context_); };
    for (const std::unique_ptr<KeptRowsSink>& sink : lowering_.drain(std::move(rows), make_sink)) {
      partials_.push_back(sink->release());
    }
  }

  void finish_ordered(const Sinks& sinks, size_t index) {
    std::vector<std::unique_ptr<Collection::Part>> parts;
    for (const std::unique_ptr<AggregateSink>& sink : sinks) {
      parts.push_back(sink->release_collected(index));
    }
    feed_in_order(feeds_[index], feeds_[index].collection->finish(std::move(parts)));
  }

  // There are no batches if the rows went to the feed's external sort.
  void feed_in_order(const Feed& feed, std::optional<std::vector<Batch>> batches) {
    if (!batches) {
      sorted_bytes_ += feed.external_sort->spilled_bytes();
      KeptRowsSink sink(*shape_, feed, context_);
      while (const std::optional<SortedRows> sorted = feed.external_sort->next(context_)) {
        feed_range(*sorted, 0, sorted->size(), sink);
      }
      partials_.push_back(sink.release());
    } else if (!batches->empty()) {
      feed_in_blocks(feed, SortedRows(std::move(*batches), feed.order, context_));
    }
  }

  // Each block of the sorted rows gets a partial aggregate, and those are merged in order.
  void feed_in_blocks(const Feed& feed, const SortedRows& sorted) {
    const Blocks blocks(sorted.size(), context_);
    const size_t first_partial = partials_.size();
    partials_.resize(first_partial + blocks.count());
    blocks.for_each([&](size_t block, size_t first, size_t end) {
      KeptRowsSink sink(*shape_, feed, context_);
      feed_range(sorted, first, end, sink);
      partials_[first_partial + block] = sink.release();
    });
  }

  void feed_range(const SortedRows& sorted, size_t first, size_t end, KeptRowsSink& sink) const {
    for (; first < end; first += context_.batch_size) {
      context_.cancellation->check();
      const size_t count = std::min(context_.batch_size, end - first);
      sink.consume(sorted.rows.take(sorted.range(first, count)), {});
    }
  }

  std::vector<Expr> keys_;
  Lowering& lowering_;
  const QueryContext& context_;
  std::shared_ptr<AggregateShape> shape_ = std::make_shared<AggregateShape>();
  std::vector<Feed> feeds_;
  PartialAggregates partials_;
  // What the feeds' sorts have spilled.
  uint64_t sorted_bytes_ = 0;
};

}  // namespace

Stream lower_aggregate(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Aggregate& aggregate = *plan.as<plan::Aggregate>();
  std::vector<ColumnId> layout;
  std::vector<Expr> keys;
  for (const auto& [column, value] : aggregate.groups) {
    layout.push_back(column.id);
    keys.push_back(value);
  }
  std::vector<plan::AggregateCall> calls;
  for (const plan::AggregateCall& call : aggregate.calls) {
    if (demand.columns.contains(call.column.id)) {
      layout.push_back(call.column.id);
      calls.push_back(call);
    }
  }
  const bool has_calls = !calls.empty();
  // The filters that drop whole groups.
  std::vector<ColumnFilter> filters = demand.filters;
  std::erase_if(filters, [&](const ColumnFilter& filter) {
    return filters_below(aggregate.groups, {&filter, 1}).empty();
  });

  const std::optional<Extremes> extremes =
      keys.empty() ? Extremes::of(calls, plan.input()) : std::nullopt;

  Aggregation aggregation(std::move(keys), std::move(calls), lowering);
  Stream input = lowering.lower(
      plan.input(),
      {aggregation.input_columns(),
       extremes ? std::vector{extremes->filter()} : filters_below(aggregate.groups, filters)});
  if (input.pipelines.empty() && !aggregate.groups.empty()) {
    return {std::move(layout)};
  }
  Stream stream = Stream::from(aggregation.run(std::move(input), extremes ? &*extremes : nullptr),
                               std::move(layout));
  if (has_calls) {
    enforce_filters(stream, filters);
  }
  return stream;
}

}  // namespace trawl
