// Finds an OR that every match of a join satisfies, so that the join runs with an index for each of
// its branches. The condition stays as it is, and the join's kind and sides do not matter.
//
//   a.x = b.x OR (a.y = b.y AND a.z > 0)        =>   a.x = b.x  |  a.y = b.y AND a.z > 0
//   b.k = CASE WHEN b.f THEN a.x ELSE a.y END   =>   b.f AND b.k = a.x  |  b.f IS NOT TRUE AND ..
//
// Does not fire for `a.x = b.x OR a.y + b.y > 0`, since no index serves the second branch.

#include "optimize/join_alternatives.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

Plan expand(const Plan& plan) {
  const auto* join = plan.as<plan::Join>();
  if (join == nullptr) {
    return plan;
  }
  plan::Join expanded = *join;
  expanded.alternatives =
      find_alternatives(*join, plan.input(0).column_set(), plan.input(1).column_set());
  return expanded.alternatives.empty() ? plan : plan.with_node(std::move(expanded));
}

}  // namespace

Plan or_expansion(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, expand);
}

}  // namespace trawl
