// Estimates of how many rows a plan gives. They choose among plans; no answer depends on them.

#pragma once

#include <map>
#include <unordered_map>

#include "optimize/estimate/selectivity.h"
#include "plan/plan.h"

namespace trawl {

// Serves the parts of one plan, and plans that are made from them. It remembers its answers.
class Estimator {
 public:
  explicit Estimator(const Plan& root);

  // At least 1, unless the plan is known to be empty.
  double rows(const Plan& plan);

  // `column` is one of the plan's.
  ColumnEstimate column(const Plan& plan, ColumnId column);

  // The number of groups that `keys` make of the rows of `input`.
  double groups(const Plan& input, std::span<const Expr> keys);

  // A Join's output rows for each row of `side`, not counting unmatched rows of the other side.
  double growth(const Plan& join, JoinSide side);

 private:
  struct Facts {
    // Keeps the node's identity from being used again.
    Plan plan;
    std::optional<double> rows;
    std::map<ColumnId, ColumnEstimate> columns;
  };

  void find_definitions(const Plan& plan);
  Facts& facts_of(const Plan& plan);
  double compute_rows(const Plan& plan);
  double join_rows(const Plan& plan, const plan::Join& join);
  ColumnEstimate compute_column(const Plan& plan, ColumnId column);
  ColumnEstimate aggregated_column(const Plan& plan, const plan::AggregateCall& call);
  ColumnEstimate joined_column(const Plan& plan, const plan::Join& join, ColumnId column);
  ColumnEstimate united_column(const Plan& plan, const plan::UnionAll& all, ColumnId column);
  ColumnEstimate unknown_column(const Plan& plan);
  // For the columns that the node's expressions can use.
  ColumnLookup inputs_of(const Plan& plan);

  std::map<SharedId, Plan> definitions_;
  std::unordered_map<const void*, Facts> facts_;
};

// The plan, with an estimate on each node.
Plan with_estimates(const Plan& plan);

}  // namespace trawl
