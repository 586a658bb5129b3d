// Stops an outer join from padding a side when a predicate above it rejects the padded rows, or
// when every row is sure to have a match.
//
//   Filter b.x > 0                Filter b.x > 0
//     LeftJoin a, b        =>       InnerJoin a, b
//
// Does not fire for `b.x IS NULL` or `coalesce(b.x, 1) > 0`, which a padded row can pass.

#include <algorithm>

#include "optimize/nullability.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "optimize/uniqueness.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

// A row for which one of these is not true does not affect the result.
using Predicates = std::vector<Expr>;

Plan narrow(const Plan& plan, Predicates predicates);

JoinKind narrowed_kind(const Plan& plan, const plan::Join& join, const Predicates& predicates) {
  if (!outputs_pairs(join.kind) || join.kind == JoinKind::Single) {
    return join.kind;
  }
  const auto still_pads = [&](JoinSide side) {
    const Plan& input = input_on(plan, side);
    return pads_side(join.kind, side) && !(join.conditions.empty() && has_exactly_one_row(input)) &&
           std::ranges::none_of(predicates, [&](const Expr& predicate) {
             return rejects_nulls(predicate, input.column_set());
           });
  };
  if (still_pads(JoinSide::Right)) {
    return still_pads(JoinSide::Left) ? JoinKind::Full : JoinKind::Left;
  }
  return still_pads(JoinSide::Left) ? JoinKind::Right : JoinKind::Inner;
}

Plan narrow_join(const Plan& plan, plan::Join join, const Predicates& above) {
  join.kind = narrowed_kind(plan, join, above);
  std::vector<Plan> inputs;
  for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
    Predicates predicates;
    if (outputs_side(join.kind, side) && !pads_side(join.kind, side)) {
      predicates = above;
    }
    if (!preserves_unmatched(join.kind, side)) {
      predicates.insert(predicates.end(), join.conditions.begin(), join.conditions.end());
    }
    inputs.push_back(narrow(input_on(plan, side), std::move(predicates)));
  }
  return Plan(std::move(join), std::move(inputs));
}

Predicates in_terms_of_input(Predicates predicates, std::span<const Assignment> assignments) {
  const Substitution definitions = definitions_of(assignments);
  std::erase_if(predicates, std::not_fn(is_small));
  for (Expr& predicate : predicates) {
    predicate = substitute(predicate, definitions);
  }
  return predicates;
}

Plan narrow(const Plan& plan, Predicates predicates) {
  std::erase_if(predicates, [&](const Expr& test) { return !uses_any(test, plan.column_set()); });
  if (const auto* join = plan.as<plan::Join>()) {
    return narrow_join(plan, *join, predicates);
  }
  if (const auto* filter = plan.as<plan::Filter>()) {
    predicates.insert(predicates.end(), filter->conjuncts.begin(), filter->conjuncts.end());
  } else if (const auto* project = plan.as<plan::Project>()) {
    predicates = in_terms_of_input(std::move(predicates), project->columns);
  } else if (!plan.is<plan::Sort>() && !plan.is<plan::Unnest>()) {
    predicates.clear();
  }
  return map_inputs(plan, [&](const Plan& input) { return narrow(input, predicates); });
}

}  // namespace

Plan outer_to_inner(const Plan& plan, RuleContext& /*context*/) {
  return narrow(plan, {});
}

}  // namespace trawl
