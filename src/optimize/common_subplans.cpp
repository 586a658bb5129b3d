// Computes a part of the plan once when the plan has it several times, as when a view or a WITH
// query is read twice.
//
//   Join                                  With shared := Aggregate sum(x) by k
//     Aggregate sum(x) by k                 Join
//     Aggregate max(..)            =>         SharedScan shared
//       Aggregate sum(x) by k                 Aggregate max(..)
//                                               SharedScan shared
//
// Aggregations are shared, since their results are held in memory anyway. So are the joins below
// different aggregations, if they keep few of the rows that they read. Does not fire for a part
// with a volatile expression, or for copies that were given different filters.

#include <algorithm>

#include "optimize/estimate/estimator.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

constexpr double least_rows_read = 10'000;
constexpr double least_reduction = 10;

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

// Whether it has only scans, filters, projections and inner joins that cannot fail, and so may run
// even if none of its copies would have.
bool is_harmless_join_tree(const Plan& plan) {
  const auto* join = plan.as<plan::Join>();
  bool is_allowed = plan.is<plan::Scan>() || plan.is<plan::Filter>() || plan.is<plan::Project>() ||
                    (join != nullptr && join->kind == JoinKind::Inner);
  for_each_expression(plan, [&](const Expr& value) { is_allowed &= is_harmless(value); });
  return is_allowed && std::ranges::all_of(plan.inputs(), is_harmless_join_tree);
}

double rows_read(const Plan& plan) {
  const auto* scan = plan.as<plan::Scan>();
  double rows = scan != nullptr ? scan->source->estimated_rows().value_or(0) : 0;
  for (const Plan& input : plan.inputs()) {
    rows += rows_read(input);
  }
  return rows;
}

std::vector<Plan> selective_joins_below(std::span<const Plan> aggregations, const Plan& root) {
  Estimator estimator(root);
  std::vector<Plan> joins;
  for (const Plan& aggregation : aggregations) {
    Plan input = aggregation.input();
    while (input.is<plan::Project>()) {
      input = Plan(input.input());
    }
    const double read = rows_read(input);
    if (read >= least_rows_read && contains_join(input) && is_harmless_join_tree(input) &&
        estimator.rows(input) * least_reduction <= read) {
      joins.push_back(input);
    }
  }
  return joins;
}

// Equal for plans that differ only in their ids.
Plan canonical_form(const Plan& plan) {
  IdAllocator from_zero;
  return copy_with_new_ids(plan, from_zero);
}

// The copies of the first candidate that has several; else nothing.
std::vector<Plan> find_copies(std::vector<Plan> candidates) {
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
  std::vector<Plan> aggregations;
  find_aggregations(plan, aggregations);
  std::vector<Plan> copies = find_copies(aggregations);
  if (copies.empty() && aggregations.size() > 1) {
    copies = find_copies(selective_joins_below(aggregations, plan));
  }
  if (copies.empty()) {
    return plan;
  }
  const SharedId id = context.ids.make_shared_id();
  const Plan definition = copy_with_new_ids(copies[0], context.ids);
  const Plan body = replace_copies(plan, copies, id, definition);
  return common_subplans(Plan(plan::With{id}, {definition, body}), context);
}

}  // namespace trawl
