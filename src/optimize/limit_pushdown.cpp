// Moves a LIMIT below projections, and tells the inputs further down how many rows can matter.
//
//   Limit 10 offset 5                      Project f(x)
//     Project f(x)                 =>        Limit 10 offset 5
//       UnionAll                               UnionAll
//         Scan a                                 Limit 15
//         ..                                       Scan a  limit: 15
//                                                ..
//
// EXISTS with no correlation needs one row. Nothing passes a filter, an aggregate or a join that
// can drop a row.

#include <algorithm>
#include <limits>

#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

uint64_t saturating_add(uint64_t a, uint64_t b) {
  return std::min(a, std::numeric_limits<uint64_t>::max() - b) + b;
}

// The same rows as `inner`, then `outer`.
plan::Limit compose(const plan::Limit& outer, const plan::Limit& inner) {
  plan::Limit both{outer.count, saturating_add(inner.offset, outer.offset)};
  if (inner.count) {
    const uint64_t remaining = *inner.count - std::min(*inner.count, outer.offset);
    both.count = std::min(remaining, outer.count.value_or(remaining));
  }
  return both;
}

Plan place_limit(const plan::Limit& limit, const Plan& input);

// `plan`, of which no more than `rows` rows will be read.
Plan bounded(const Plan& plan, uint64_t rows) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    plan::Scan limited = *scan;
    limited.limit = std::min(rows, scan->limit.value_or(rows));
    return Plan(std::move(limited));
  }
  if (plan.is<plan::UnionAll>()) {
    return map_inputs(plan, [&](const Plan& input) { return place_limit({rows}, input); });
  }
  const auto* join = plan.as<plan::Join>();
  if (join != nullptr && (join->kind == JoinKind::Left || has_mark(join->kind))) {
    return plan.with_inputs({place_limit({rows}, plan.input(0)), plan.input(1)});
  }
  return plan;
}

Plan place_limit(const plan::Limit& limit, const Plan& input) {
  if (input.is<plan::Project>() || input.is<plan::With>()) {
    std::vector<Plan> inputs = input.inputs();
    inputs.back() = place_limit(limit, inputs.back());
    return input.with_inputs(std::move(inputs));
  }
  if (const auto* inner = input.as<plan::Limit>()) {
    return place_limit(compose(limit, *inner), input.input());
  }
  if (!limit.count) {
    return limit.offset == 0 ? input : Plan(limit, {input});
  }
  return Plan(limit, {bounded(input, saturating_add(*limit.count, limit.offset))});
}

Plan push(const Plan& plan) {
  if (const auto* limit = plan.as<plan::Limit>()) {
    return place_limit(*limit, plan.input());
  }
  const auto* join = plan.as<plan::Join>();
  if (join != nullptr && join->conditions.empty() && join->membership.empty() &&
      !outputs_side(join->kind, JoinSide::Right)) {
    return plan.with_inputs({plan.input(0), place_limit({1}, plan.input(1))});
  }
  return plan;
}

}  // namespace

Plan limit_pushdown(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, push);
}

}  // namespace trawl
