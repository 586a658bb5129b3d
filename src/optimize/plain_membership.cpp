// Makes an ordinary condition of each membership test that cannot be unknown. A null-aware join
// that has none left becomes a plain one.
//
//   NullAwareAntiJoin membership: a.x = b.y      =>      LeftAntiJoin on a.x = b.y
//
// Does not fire unless both a.x and b.y are provably not NULL.

#include <algorithm>

#include "optimize/nullability.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

Plan convert(const Plan& plan) {
  const auto* null_aware = plan.as<plan::Join>();
  if (null_aware == nullptr || !is_null_aware(null_aware->kind)) {
    return plan;
  }
  const auto is_present = [&](const Expr& operand) {
    return is_never_null(operand, plan.input(0)) || is_never_null(operand, plan.input(1));
  };
  plan::Join join = *null_aware;
  join.membership.clear();
  for (const Expr& member : null_aware->membership) {
    const bool is_two_valued = member.is<expr::Compare>() && is_harmless(member) &&
                               !member.argument(0).type().is_nested() &&
                               std::ranges::all_of(member.arguments(), is_present);
    (is_two_valued ? join.conditions : join.membership).push_back(member);
  }
  if (join.membership.empty()) {
    join.kind = has_mark(join.kind) ? JoinKind::Mark : JoinKind::LeftAnti;
  }
  return plan.with_node(std::move(join));
}

}  // namespace

Plan plain_membership(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, convert);
}

}  // namespace trawl
