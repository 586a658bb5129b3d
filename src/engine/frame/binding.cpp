#include "engine/frame/binding.h"

#include <unordered_map>

#include "bind/query.h"

namespace trawl::frame {
namespace {

Plan renumber_hints(const Plan& plan, uint32_t first_hint) {
  plan::Node node = plan.node();
  auto* dependent = std::get_if<plan::DependentJoin>(&node);
  plan::Join* join = dependent != nullptr ? &dependent->join : std::get_if<plan::Join>(&node);
  if (join == nullptr) {
    return plan;
  }
  auto& [order, left, right] = join->hints;
  for (std::optional<HintId>* hint :
       {&order, &left.distribution, &left.leading, &right.distribution, &right.leading}) {
    if (*hint) {
      *hint = HintId{static_cast<uint32_t>(**hint) + first_hint};
    }
  }
  return plan.with_node(std::move(node));
}

// The binder keeps shared definitions apart until the statement is finished.
Plan share_definitions(const Plan& plan, binding::StatementState& state,
                       std::unordered_map<SharedId, SharedId>& new_ids) {
  const auto descend = [&](const Plan& input) { return share_definitions(input, state, new_ids); };
  if (const auto* with = plan.as<plan::With>()) {
    if (!free_columns(plan.input(0)).empty()) {
      throw error(sqlstate::feature_not_supported,
                  "a plan with a correlated WITH query cannot be the input of a step");
    }
    const Plan scan = state.share(descend(plan.input(0)));
    new_ids[with->id] = scan.as<plan::SharedScan>()->id;
    return descend(plan.input(1));
  }
  if (const auto* scan = plan.as<plan::SharedScan>()) {
    return Plan(plan::SharedScan{new_ids.at(scan->id), scan->columns});
  }
  return map_inputs(plan, descend);
}

}  // namespace

Plan Binding::bind_query(const syntax::Query& query, std::span<const Value> parameters) {
  use_parameters(parameters);
  return binding::bind_query(state_, query, nullptr).plan;
}

Plan Binding::adopt(const Plan& finished) {
  Plan plan = finished;
  if (const auto* listed = finished.as<plan::Hints>()) {
    std::vector<Hint>& hints = state_.hints();
    const auto first_hint = static_cast<uint32_t>(hints.size());
    hints.insert(hints.end(), listed->hints.begin(), listed->hints.end());
    plan = rewrite_bottom_up(finished.input(),
                             [&](const Plan& part) { return renumber_hints(part, first_hint); });
  }
  std::unordered_map<SharedId, SharedId> new_ids;
  return share_definitions(state_.copy(plan), state_, new_ids);
}

}  // namespace trawl::frame
