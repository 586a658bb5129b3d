// Removes what is known to have no rows, and the work that depends on it.
//
//   LeftJoin                                Project a.*, b.x := NULL
//     a                             =>        a
//     Scan b  filter: false
//
// Does not remove an aggregate with no groups, which has a row even then.

#include <algorithm>

#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

Plan empty_like(const Plan& plan) {
  return Plan(plan::Values{plan.columns(), {}});
}

bool never_holds(std::span<const Expr> conjuncts) {
  return std::ranges::any_of(conjuncts, is_never_true);
}

Plan without_matches(const Plan& plan, const plan::Join& join) {
  const auto survives = [&](JoinSide side) {
    return preserves_unmatched(join.kind, side) && !is_empty_relation(input_on(plan, side));
  };
  if (survives(JoinSide::Left) == survives(JoinSide::Right)) {
    return survives(JoinSide::Left) ? plan : empty_like(plan);
  }
  const Plan& kept = plan.input(survives(JoinSide::Left) ? 0 : 1);
  std::vector<Assignment> constants;
  for (const Column& column : plan.columns()) {
    if (!kept.column_set().contains(column.id)) {
      constants.push_back(
          {column, join.mark ? make_boolean(false) : make_literal(Value::null(column.type))});
    }
  }
  return constants.empty() ? kept : make_extension(kept, std::move(constants));
}

Plan without_empty_branches(const Plan& plan, const plan::UnionAll& union_all) {
  plan::UnionAll rest{union_all.columns};
  std::vector<Plan> inputs;
  for (size_t i = 0; i < plan.inputs().size(); ++i) {
    if (!is_empty_relation(plan.input(i))) {
      inputs.push_back(plan.input(i));
      rest.sources.push_back(union_all.sources[i]);
    }
  }
  return inputs.empty() ? empty_like(plan) : Plan(std::move(rest), std::move(inputs));
}

bool has_no_rows(const Plan& plan) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    return never_holds(scan->filters);
  }
  const auto* filter = plan.as<plan::Filter>();
  const auto* limit = plan.as<plan::Limit>();
  const auto* aggregate = plan.as<plan::Aggregate>();
  if (plan.inputs().empty() || plan.is<plan::Recursion>() ||
      (aggregate != nullptr && aggregate->groups.empty())) {
    return false;
  }
  return is_empty_relation(plan.inputs().back()) || (limit != nullptr && limit->count == 0U) ||
         (filter != nullptr && never_holds(filter->conjuncts));
}

Plan prune(const Plan& plan) {
  if (const auto* join = plan.as<plan::Join>()) {
    const bool no_matches =
        never_holds(join->conditions) || std::ranges::any_of(plan.inputs(), is_empty_relation);
    return no_matches ? without_matches(plan, *join) : plan;
  }
  if (const auto* union_all = plan.as<plan::UnionAll>()) {
    return without_empty_branches(plan, *union_all);
  }
  return has_no_rows(plan) ? empty_like(plan) : plan;
}

}  // namespace

Plan empty_inputs(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, prune);
}

}  // namespace trawl
