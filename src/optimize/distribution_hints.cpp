// Gives each join the distribution that BROADCAST or SHUFFLE asks of one of its inputs. A broadcast
// input is the build side.
//
//   BROADCAST(big)
//
//   InnerJoin  build: right               InnerJoin  build: left  distribution: broadcast
//     big                          =>       big
//     small                                 small
//
// Does not fire for the later of two hints that meet in one join, nor for a SHUFFLE with no key.

#include <algorithm>

#include "optimize/rules.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

InputHints& hints_on(plan::Join& join, JoinSide side) {
  return side == JoinSide::Left ? join.hints.left : join.hints.right;
}

// Returns the objection, if the hint is not followed.
std::string follow(HintKind kind, JoinSide side, const Plan& original, plan::Join& join,
                   const OptimizerOptions& options) {
  if (kind == HintKind::Broadcast) {
    if (options.force_build_side.value_or(side) != side) {
      return "force_build_side overrides it";
    }
    join.distribution = Distribution::Broadcast;
    join.build_side = side;
    return "";
  }
  if (choose_join_strategy(join, original.input(0).column_set(), original.input(1).column_set())
          .keys.empty()) {
    return "its join has no equality to partition by";
  }
  join.distribution = Distribution::Shuffle;
  return "";
}

// Leaves only the hints that it follows on the join.
Plan distribute(const Plan& plan, RuleContext& context) {
  plan::Join join = *plan.as<plan::Join>();
  const bool left_is_first = join.hints.left.distribution < join.hints.right.distribution;
  const Hint* followed = nullptr;
  for (const bool is_left : {left_is_first, !left_is_first}) {
    const JoinSide side = is_left ? JoinSide::Left : JoinSide::Right;
    std::optional<HintId>& id = hints_on(join, side).distribution;
    if (!id) {
      continue;
    }
    Hint& hint = context.hints[static_cast<size_t>(*id)];
    const bool conflicts = followed != nullptr &&
                           (followed->kind != HintKind::Shuffle || hint.kind != HintKind::Shuffle);
    const std::string objection = conflicts ? "it conflicts with " + followed->text
                                            : follow(hint.kind, side, plan, join, context.options);
    if (objection.empty()) {
      followed = &hint;
    } else {
      hint.objection = objection;
      id.reset();
    }
  }
  return plan.with_node(std::move(join));
}

}  // namespace

Plan distribution_hints(const Plan& plan, RuleContext& context) {
  if (context.hints.empty()) {
    return plan;
  }
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    return node.is<plan::Join>() ? distribute(node, context) : node;
  });
}

}  // namespace trawl
