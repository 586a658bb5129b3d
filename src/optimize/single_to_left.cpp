// Drops the "more than one row" check of a scalar subquery that cannot have two, which frees the
// join for the other rules.
//
//   SingleJoin on a.k = k                  LeftJoin on a.k = k
//     a                            =>        a
//     Aggregate max(x) by k                  Aggregate max(x) by k
//
// Does not fire if the aggregate has a second group key that no condition pins.

#include "optimize/rules.h"
#include "optimize/uniqueness.h"

namespace trawl {

Plan single_to_left(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, [](const Plan& node) {
    const auto* single = node.as<plan::Join>();
    if (single == nullptr || single->kind != JoinKind::Single ||
        !matches_at_most_one(node, JoinSide::Right)) {
      return node;
    }
    plan::Join join = *single;
    join.kind = JoinKind::Left;
    return node.with_node(std::move(join));
  });
}

}  // namespace trawl
