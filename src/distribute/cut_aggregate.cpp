// Aggregates each task's rows first, and sends the states.
//
//   Aggregate avg(x) by k              Aggregate avg.final(state) by k
//     spread rows              =>        shuffle by k
//                                          Aggregate state := avg.partial(x) by k
//
// The rows themselves are sent where most are a group of their own, and for calls with DISTINCT or
// ORDER BY. With no groups, one DISTINCT is still spread: by its argument.

#include <algorithm>

#include "distribute/aggregate_phases.h"
#include "distribute/cut_plan.h"

namespace trawl::cluster {
namespace {

constexpr double least_reduction = 2;

bool is_distinct(const plan::AggregateCall& call) {
  return call.duplicates == plan::Duplicates::Remove;
}

std::vector<Expr> values_of(std::span<const Assignment> groups) {
  std::vector<Expr> values;
  std::ranges::transform(groups, std::back_inserter(values), &Assignment::value);
  return values;
}

Piece in_two_phases(const plan::Aggregate& aggregate, double groups, Piece input,
                    StageList& stages) {
  plan::Aggregate partial;
  plan::Aggregate final;
  for (const auto& [column, value] : aggregate.groups) {
    const Column key = stages.ids().make_column(column.type, column.name);
    partial.groups.push_back({key, value});
    final.groups.push_back({column, key.reference()});
  }
  for (const plan::AggregateCall& call : aggregate.calls) {
    Phases phases = split_call(call, stages.ids());
    partial.calls.push_back(std::move(phases.partial));
    final.calls.push_back(std::move(phases.final));
  }
  Piece states = std::move(input).under(std::move(partial));
  states.rows = std::min(states.rows, groups * static_cast<double>(stages.options().slots));
  const std::vector<Expr> keys = values_of(final.groups);
  return stages.send(std::move(states), keys.empty() ? Route::Gather : Route::Hash, keys)
      .under(std::move(final));
}

// The keys are computed before the rows travel, and so only once.
Piece after_shuffle(plan::Aggregate aggregate, Piece input, StageList& stages) {
  ColumnSet needed = input.needed;
  plan::Project keyed;
  std::ranges::transform(input.plan.columns(), std::back_inserter(keyed.columns), pass_on);
  for (auto& [column, value] : aggregate.groups) {
    if (!value.is<expr::ColumnRef>()) {
      keyed.columns.push_back({stages.ids().make_column(column.type, column.name), value});
      value = keyed.columns.back().column.reference();
      needed.insert(keyed.columns.back().column.id);
    }
  }
  if (keyed.columns.size() > input.plan.columns().size()) {
    input = std::move(input).under(std::move(keyed));
    input.needed = needed;
  }
  return stages.send(std::move(input), Route::Hash, values_of(aggregate.groups)).under(aggregate);
}

// Empty unless all calls with DISTINCT have these arguments, and no FILTER must guard them.
std::vector<Expr> distinct_arguments(std::span<const plan::AggregateCall> calls) {
  const std::vector<Expr>& first = std::ranges::find_if(calls, is_distinct)->arguments;
  const auto agrees = [&](const plan::AggregateCall& call) {
    return !is_distinct(call) || (call.arguments == first &&
                                  (!call.filter || std::ranges::none_of(first, &Expr::can_fail)));
  };
  return std::ranges::all_of(calls, agrees) && std::ranges::all_of(first, is_routable)
             ? first
             : std::vector<Expr>();
}

}  // namespace

Piece cut_aggregate(const Plan& plan, Piece input, StageList& stages) {
  const plan::Aggregate& aggregate = *plan.as<plan::Aggregate>();
  if (input.is_grouped_by(values_of(aggregate.groups))) {
    return std::move(input).under(aggregate);
  }
  const double groups = plan.estimated_rows().value_or(1);
  const bool splits = std::ranges::all_of(aggregate.calls, can_split);
  const bool has_distinct = std::ranges::any_of(aggregate.calls, is_distinct);
  if (!aggregate.groups.empty()) {
    return splits && !has_distinct && groups * least_reduction <= input.rows
               ? in_two_phases(aggregate, groups, std::move(input), stages)
               : after_shuffle(aggregate, std::move(input), stages);
  }
  const std::vector<Expr> distinct =
      has_distinct ? distinct_arguments(aggregate.calls) : std::vector<Expr>();
  if (!splits || (has_distinct && distinct.empty())) {
    return stages.in_one_task(aggregate, {std::move(input)},
                              "an aggregate of all rows has an ORDER BY, or several DISTINCTs");
  }
  if (has_distinct) {
    input = stages.grouped_by(std::move(input), distinct);
  }
  return in_two_phases(aggregate, groups, std::move(input), stages);
}

}  // namespace trawl::cluster
