// Has each join hold its smaller input in memory, whatever its kind. That input's keys also filter
// the scans of the other.
//
//   AntiJoin  build: right                AntiJoin  build: left
//     1,000 rows                  =>        1,000 rows
//     6,000,000 rows                        6,000,000 rows
//
// Does not fire for a near tie, since a join that streams its left input needs no second pass.

#include "optimize/estimate/estimator.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

Plan with_build_side(const Plan& plan, JoinSide side) {
  plan::Join join = *plan.as<plan::Join>();
  join.build_side = side;
  return plan.with_node(std::move(join));
}

Plan choose(const Plan& plan, Estimator& estimator) {
  constexpr double margin = 1.25;
  const Plan result = map_inputs(plan, [&](const Plan& input) { return choose(input, estimator); });
  const bool left_is_smaller = plan.is<plan::Join>() && estimator.rows(plan.input(0)) * margin <
                                                            estimator.rows(plan.input(1));
  return left_is_smaller ? with_build_side(result, JoinSide::Left) : result;
}

}  // namespace

Plan build_side(const Plan& plan, RuleContext& context) {
  if (context.options.disable_join_reorder) {
    return plan;
  }
  Estimator estimator(plan);
  return choose(plan, estimator);
}

Plan force_build_side(const Plan& plan, RuleContext& context) {
  const std::optional<JoinSide> forced = context.options.force_build_side;
  if (!forced) {
    return plan;
  }
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    return node.is<plan::Join>() ? with_build_side(node, *forced) : node;
  });
}

}  // namespace trawl
