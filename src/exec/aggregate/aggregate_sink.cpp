#include "exec/aggregate/aggregate_sink.h"

#include <algorithm>

namespace trawl {

AggregateSink::AggregateSink(const AggregateShape& shape, std::span<const Expr> keys,
                             std::span<const Feed> feeds, const Extremes* extremes, Layout layout,
                             const QueryContext& context)
    : keys_(keys, layout, context), extremes_(extremes) {
  if (std::ranges::any_of(feeds, &Feed::is_direct) ||
      std::ranges::all_of(feeds, [](const Feed& feed) { return feed.filter.has_value(); })) {
    direct_ = std::make_unique<PartialAggregate>(shape, context);
  }
  for (const Feed& feed : feeds) {
    FeedState& state = feeds_.emplace_back(feed, Evaluator(feed.values.values(), layout, context));
    if (feed.filter) {
      state.filter.emplace(split_conjuncts(*feed.filter), layout, context);
      const ColumnSet needed = referenced_columns(feed.values.values());
      for (size_t i = 0; i < layout.size(); ++i) {
        if (needed.contains(layout[i])) {
          state.inputs.push_back(i);
        }
      }
    }
    if (feed.deduplication) {
      state.distinct = std::make_unique<PartialAggregate>(*feed.deduplication, context);
    } else if (!feed.order.empty()) {
      state.collected = std::make_unique<Collection::Part>(*feed.collection);
    }
  }
}

void AggregateSink::consume(Batch batch, MorselPosition position) {
  const Batch keys = keys_.evaluate(batch);
  const auto groups = direct_ ? direct_->assign(keys) : std::span<const GroupId>();
  for (FeedState& state : feeds_) {
    if (state.filter) {
      consume_filtered(state, batch, keys, groups, position);
    } else if (state.feed.is_direct()) {
      state.feed.update(direct_->groups(), groups, state.values.evaluate(batch));
    } else {
      keep(state, keys, state.values.evaluate(batch), position);
    }
  }
  if (extremes_ != nullptr) {
    extremes_->tighten(direct_->groups());
  }
}

void AggregateSink::consume_filtered(FeedState& state, const Batch& input, const Batch& keys,
                                     std::span<const GroupId> groups, MorselPosition position) {
  const Rows rows = state.filter->select(input);
  if (rows.empty()) {
    return;
  }
  Batch passed{std::vector<Vector>(input.columns.size()), rows.size()};
  for (const size_t i : state.inputs) {
    passed.columns[i] = input.columns[i].take(rows);
  }
  Batch values = state.values.evaluate(passed);
  if (!state.feed.is_direct()) {
    keep(state, keys.take(rows), values, position);
    return;
  }
  Array<GroupId> passed_groups(groups.empty() ? 0 : rows.size());
  for (size_t i = 0; i < passed_groups.size(); ++i) {
    passed_groups[i] = groups[rows[i]];
  }
  state.feed.update(direct_->groups(), passed_groups, std::move(values));
}

void AggregateSink::keep(FeedState& state, Batch keys, const Batch& values,
                         MorselPosition position) {
  Batch rows = std::move(keys);
  rows.columns.insert(rows.columns.end(), values.columns.begin(), values.columns.end());
  if (state.distinct) {
    state.distinct->assign(rows);
  } else {
    state.collected->consume(std::move(rows), position);
  }
}

}  // namespace trawl
