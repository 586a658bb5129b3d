// Computes an aggregation once when the plan has it several times, as when a view or a WITH query
// is read twice.
//
//   Join                                  With shared := Aggregate sum(x) by k
//     Aggregate sum(x) by k                 Join
//     Aggregate max(..)            =>         SharedScan shared
//       Aggregate sum(x) by k                 Aggregate max(..)
//                                               SharedScan shared
//
// Only aggregations are shared, since their results are held in memory anyway. Does not fire for
// one with a volatile expression, or for copies that were given different filters.

#include <algorithm>
#include <unordered_map>

#include "optimize/rules.h"

namespace trawl {
namespace {

bool has_shared_scan(const Plan& plan) {
  return plan.is<plan::SharedScan>() || std::ranges::any_of(plan.inputs(), has_shared_scan);
}

bool is_repeatable(const Plan& plan) {
  return !is_volatile(plan) && !has_shared_scan(plan) && !reads_outer_rounds(plan);
}

void find_aggregations(const Plan& plan, std::vector<Plan>& found) {
  if (plan.is<plan::Aggregate>()) {
    found.push_back(plan);
  }
  for (const Plan& input : plan.inputs()) {
    find_aggregations(input, found);
  }
}

// Equal for plans that differ only in their ids.
Plan canonical_form(const Plan& plan) {
  IdAllocator from_zero;
  return copy_with_new_ids(plan, from_zero);
}

// The copies of the outermost aggregation that has several; else nothing.
std::vector<Plan> find_copies(const Plan& root) {
  std::vector<Plan> candidates;
  find_aggregations(root, candidates);
  if (candidates.size() < 2) {
    return {};
  }
  std::erase_if(candidates, std::not_fn(is_repeatable));
  std::vector<Plan> forms;
  std::ranges::transform(candidates, std::back_inserter(forms), canonical_form);
  for (size_t first = 0; first < forms.size(); ++first) {
    std::vector<Plan> copies{candidates[first]};
    for (size_t other = first + 1; other < forms.size(); ++other) {
      if (forms[other] == forms[first]) {
        copies.push_back(candidates[other]);
      }
    }
    if (copies.size() > 1) {
      return copies;
    }
  }
  return {};
}

Plan replace_copies(const Plan& plan, std::span<const Plan> copies, SharedId id,
                    const Plan& definition) {
  if (std::ranges::count(copies, plan.identity(), &Plan::identity) == 0) {
    return map_inputs(
        plan, [&](const Plan& input) { return replace_copies(input, copies, id, definition); });
  }
  plan::SharedScan scan{id};
  for (size_t i = 0; i < plan.columns().size(); ++i) {
    scan.columns.push_back({plan.columns()[i], definition.columns()[i].reference()});
  }
  return Plan(std::move(scan));
}

}  // namespace

Plan common_subplans(const Plan& plan, RuleContext& context) {
  const std::vector<Plan> copies = find_copies(plan);
  if (copies.empty()) {
    return plan;
  }
  const SharedId id = context.ids.make_shared_id();
  const Plan definition = copy_with_new_ids(copies[0], context.ids);
  const Plan body = replace_copies(plan, copies, id, definition);
  return common_subplans(Plan(plan::With{id}, {definition, body}), context);
}

}  // namespace trawl
