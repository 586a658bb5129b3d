// Turns a mark join whose mark is a conjunct of the filter above into a semi or an anti join.
//
//   Filter NOT m                          Project .., m := false
//     NullAwareMarkJoin m         =>        NullAwareAntiJoin
//
//   EXISTS, IN: LeftSemi        NOT EXISTS: LeftAnti        NOT IN: NullAwareAnti
//
// Does not fire for `m OR x > 0`, or for `m IS NULL`, which need the mark's value.

#include <algorithm>

#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

// A membership test is evaluated for matches only. As a condition it might not be.
bool can_become_condition(const plan::Join& join) {
  return join.conditions.empty() || std::ranges::all_of(join.membership, is_harmless);
}

std::optional<plan::Join> filtering_join(plan::Join join, bool wanted) {
  if (!wanted) {
    join.kind = join.kind == JoinKind::Mark ? JoinKind::LeftAnti : JoinKind::NullAwareAnti;
  } else if (can_become_condition(join)) {
    join.kind = JoinKind::LeftSemi;
    join.conditions.insert(join.conditions.end(), join.membership.begin(), join.membership.end());
    join.membership.clear();
  } else {
    return std::nullopt;
  }
  join.mark.reset();
  return join;
}

Plan convert(const Plan& plan) {
  const auto* filter = plan.as<plan::Filter>();
  const plan::Join* join = filter != nullptr ? join_of(plan.input()) : nullptr;
  if (join == nullptr || !join->mark) {
    return plan;
  }
  const Column& mark = *join->mark;
  for (const bool wanted : {true, false}) {
    std::vector<Expr> others = filter->conjuncts;
    if (std::erase(others, wanted ? mark.reference() : make_not(mark.reference())) == 0) {
      continue;
    }
    if (std::optional<plan::Join> filtering = filtering_join(*join, wanted)) {
      const Plan joined = with_join(plan.input(), std::move(*filtering), plan.input().inputs());
      return make_filter(make_extension(joined, {{mark, make_boolean(wanted)}}), std::move(others));
    }
  }
  return plan;
}

}  // namespace

Plan mark_to_semi(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, convert);
}

}  // namespace trawl
