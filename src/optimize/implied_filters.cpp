// Gives each side of a join the filter that an OR over both sides implies for it.
//
//   Join on (a.x = 1 AND b.y = 2)            Join on (a.x = 1 AND b.y = 2)
//        OR (a.x = 3 AND b.y = 4)     =>          OR (a.x = 3 AND b.y = 4)
//     Scan a                                   Scan a  filter: a.x = 1 OR a.x = 3
//     Scan b                                   Scan b  filter: b.y = 2 OR b.y = 4
//
// Does not fire for `a.x = 1 OR b.y = 2`, where a branch says nothing of the side, and leaves out
// tests that can fail.

#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "optimize/simplify_logic.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

Plan filtered_input(const Plan& input, std::span<const Expr> conjuncts) {
  std::vector<Expr> implied;
  for (const Expr& conjunct : conjuncts) {
    if (conjunct.is<expr::Or>() && !uses_only(conjunct, input.column_set())) {
      implied.push_back(weaken(conjunct, input.column_set()));
    }
  }
  return push_filters(input, flatten_conjuncts(implied));
}

}  // namespace

Plan implied_filters(const Plan& plan, RuleContext& context) {
  Plan result = plan;
  if (const auto* join = plan.as<plan::Join>()) {
    const auto filtered = [&](JoinSide side) {
      const Plan& input = input_on(plan, side);
      return preserves_unmatched(join->kind, side) ? input
                                                   : filtered_input(input, join->conditions);
    };
    result = plan.with_inputs({filtered(JoinSide::Left), filtered(JoinSide::Right)});
  }
  return map_inputs(result, [&](const Plan& input) { return implied_filters(input, context); });
}

}  // namespace trawl
