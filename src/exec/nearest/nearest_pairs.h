// The work of a NearestJoin: all queries are held, and the candidates stream past them.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/batch_builder.h"
#include "exec/nearest/distance_screen.h"
#include "exec/stream.h"
#include "expr/evaluator.h"
#include "plan/vector_measure.h"

namespace trawl {

// What the threads share.
struct NearestQueries {
  // `queries` is flat. Candidates come with `candidate_layout`, of which the first `kept_count`
  // columns are output.
  NearestQueries(plan::NearestJoin join, Batch queries, Layout query_layout,
                 Layout candidate_layout, size_t kept_count, const QueryContext& context);

  plan::NearestJoin join;
  Batch queries;
  // The candidates' columns, then the queries'.
  std::vector<ColumnId> layout;
  size_t kept_count;
  const QueryContext& context;
  // Where there is a screen: the measure, and its argument over the candidates.
  std::optional<DistanceScreen> screen;
  VectorMeasure measure;
  Expr searched;
};

// Query by query, nearest first. Ties are in the candidates' order.
struct NearestPairs {
  Array<Row> queries;
  Batch candidates;
  Vector distances;
};

// One thread's best pairs.
class PairSelector final : public Sink {
 public:
  explicit PairSelector(const NearestQueries& shared);

  void consume(Batch batch, MorselPosition position) override;

  static NearestPairs merge(const NearestQueries& shared,
                            std::span<const std::unique_ptr<PairSelector>> selectors);

 private:
  struct Pair {
    // Ascends in the order of the join's key.
    uint64_t rank;
    double distance;
    // In `kept_`; or, for the batch at hand, kept_.size() more than its row there.
    Row candidate;
  };

  struct Best {
    std::vector<Pair> pairs;
    // No pair of a greater rank is needed.
    uint64_t limit = UINT64_MAX;
    size_t next_cut = 0;
  };

  void compare(Row query, const Batch& candidates, Rows rows);
  void offer(Row query, Row row, std::optional<double> distance);
  void cut(Row query);
  void keep(const Batch& batch, MorselPosition position);
  void compact();

  const NearestQueries& shared_;
  Evaluator distance_;
  std::optional<Evaluator> searched_;
  std::optional<Predicate> conditions_;
  std::vector<Best> best_;
  // For the screen: each query's limit as a cost.
  std::vector<double> costs_;
  // The queries that have a pair with the batch at hand.
  std::vector<Row> touched_;
  size_t pair_count_ = 0;
  MemoryCharge charge_;
  BatchBuilder kept_;
  Array<MorselPosition> positions_;
};

}  // namespace trawl
