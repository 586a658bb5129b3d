// The rules. Each has a file of its name, which opens with what it does; optimizer.cpp orders them.
//
// A rule takes a whole plan. Its result has the same rows, and at least the same columns.

#pragma once

#include "optimize/optimizer.h"

namespace trawl {

struct RuleContext {
  const OptimizerOptions& options;
  const QueryContext& query;
  IdAllocator ids;
  // Rules never see the Hints node. One that cannot follow a hint notes its objection here.
  std::vector<Hint> hints;
};

Plan build_side(const Plan& plan, RuleContext& context);
Plan column_pruning(const Plan& plan, RuleContext& context);
Plan common_subplans(const Plan& plan, RuleContext& context);
Plan decorrelate(const Plan& plan, RuleContext& context);
Plan distribution_hints(const Plan& plan, RuleContext& context);
Plan eager_aggregation(const Plan& plan, RuleContext& context);
Plan empty_inputs(const Plan& plan, RuleContext& context);
Plan filter_pushdown(const Plan& plan, RuleContext& context);
Plan first_per_partition(const Plan& plan, RuleContext& context);
Plan fold_projections(const Plan& plan, RuleContext& context);
Plan force_build_side(const Plan& plan, RuleContext& context);  // in build_side.cpp
Plan implied_filters(const Plan& plan, RuleContext& context);
Plan join_order(const Plan& plan, RuleContext& context);
Plan leading_hints(const Plan& plan, RuleContext& context);
Plan limit_pushdown(const Plan& plan, RuleContext& context);
Plan mark_to_semi(const Plan& plan, RuleContext& context);
Plan nearest_join(const Plan& plan, RuleContext& context);
Plan or_expansion(const Plan& plan, RuleContext& context);
Plan outer_to_inner(const Plan& plan, RuleContext& context);
Plan plain_membership(const Plan& plan, RuleContext& context);
Plan simplify_expressions(const Plan& plan, RuleContext& context);
Plan single_to_left(const Plan& plan, RuleContext& context);
Plan take(const Plan& plan, RuleContext& context);
Plan top_k(const Plan& plan, RuleContext& context);
Plan transitive_filters(const Plan& plan, RuleContext& context);

// A filter on `plan`, placed as deep as filter_pushdown would.
Plan push_filters(const Plan& plan, std::vector<Expr> conjuncts);

// `plan` under a list of the hints, each with an objection unless the plan follows it.
Plan with_hint_outcomes(const Plan& plan, std::vector<Hint> hints);

// Throws an internal error unless the executor can run `plan`.
void check_executable(const Plan& plan);

}  // namespace trawl
