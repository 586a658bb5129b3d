#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/aggregate/extremes.h"
#include "exec/aggregate/feed.h"
#include "exec/aggregate/partial_aggregate.h"
#include "expr/evaluator.h"

namespace trawl {

// One thread's pass over an aggregation's input. Direct feeds update their calls, and the others
// keep their rows: the keys, then the feed's values.
class AggregateSink final : public Sink {
 public:
  // All of these outlive the sink. `extremes` may be null.
  AggregateSink(const AggregateShape& shape, std::span<const Expr> keys,
                std::span<const Feed> feeds, const Extremes* extremes, Layout layout,
                const QueryContext& context);

  void consume(Batch batch, MorselPosition position) override;

  // Null if the feeds that wait will bring every group.
  std::unique_ptr<PartialAggregate> release_direct() { return std::move(direct_); }
  // For a feed with DISTINCT, and for one with only ORDER BY.
  std::unique_ptr<PartialAggregate> release_distinct(size_t feed) {
    return std::move(feeds_[feed].distinct);
  }
  std::unique_ptr<Collection::Part> release_collected(size_t feed) {
    return std::move(feeds_[feed].collected);
  }

 private:
  struct FeedState {
    const Feed& feed;
    Evaluator values;
    std::optional<Predicate> filter;
    // The positions of the input columns that the values need.
    std::vector<size_t> inputs;
    std::unique_ptr<PartialAggregate> distinct;
    std::unique_ptr<Collection::Part> collected;
  };

  void consume_filtered(FeedState& state, const Batch& input, const Batch& keys,
                        std::span<const GroupId> groups, MorselPosition position);
  static void keep(FeedState& state, Batch keys, const Batch& values, MorselPosition position);

  Evaluator keys_;
  const Extremes* extremes_;
  std::unique_ptr<PartialAggregate> direct_;
  std::vector<FeedState> feeds_;
};

}  // namespace trawl
