// Says of each hint whether it was used. The finished plan decides that, so no rule that removes or
// rebuilds a join can make the report wrong.

#include <set>

#include "optimize/rules.h"

namespace trawl {
namespace {

struct Traces {
  std::set<std::optional<HintId>> followed;
  // leading_hints takes these off the joins when it runs.
  std::set<std::optional<HintId>> untried;
};

void collect(const Plan& plan, Traces& traces) {
  if (const auto* join = plan.as<plan::Join>()) {
    const auto& [order, left, right] = join->hints;
    traces.followed.insert({order, left.distribution, right.distribution});
    traces.untried.insert({left.leading, right.leading});
  }
  for (const Plan& input : plan.inputs()) {
    collect(input, traces);
  }
}

}  // namespace

Plan with_hint_outcomes(const Plan& plan, std::vector<Hint> hints) {
  if (hints.empty()) {
    return plan;
  }
  Traces traces;
  collect(plan, traces);
  for (size_t i = 0; i < hints.size(); ++i) {
    const auto id = static_cast<HintId>(i);
    std::string& objection = hints[i].objection;
    if (traces.followed.contains(id)) {
      objection.clear();
    } else if (objection.empty()) {
      objection = traces.untried.contains(id) ? "the reordering of joins is turned off"
                                              : "its join is not in the final plan";
    }
  }
  return Plan(plan::Hints{std::move(hints)}, {plan});
}

}  // namespace trawl
