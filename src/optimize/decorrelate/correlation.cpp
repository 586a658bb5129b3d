#include "optimize/decorrelate/correlation.h"

#include <algorithm>

#include "optimize/patterns.h"

namespace trawl {

bool node_is_correlated(const Plan& plan, const ColumnSet& outer) {
  bool found = false;
  for_each_expression(
      plan, [&](const Expr& expression) { found = found || uses_any(expression, outer); });
  return found;
}

bool is_correlated(const Plan& plan, const ColumnSet& outer) {
  return node_is_correlated(plan, outer) ||
         std::ranges::any_of(plan.inputs(),
                             [&](const Plan& input) { return is_correlated(input, outer); });
}

std::vector<Expr> tie_to_guards(std::span<const Expr> conjuncts, const ColumnSet& outer) {
  std::vector<Expr> tied;
  std::vector<Expr> guards;
  for (const Expr& conjunct : flatten_conjuncts(conjuncts)) {
    const bool correlated = uses_any(conjunct, outer);
    if (!correlated && conjunct.can_fail() && !guards.empty()) {
      tied.push_back(make_case({make_and(guards), conjunct, make_boolean(false)}));
      continue;
    }
    if (correlated && !conjunct.is_volatile()) {
      guards.push_back(conjunct);
    }
    tied.push_back(conjunct);
  }
  return tied;
}

}  // namespace trawl
