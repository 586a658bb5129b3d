#include "bind/grouping_sets.h"

#include <algorithm>

namespace trawl::binding {
namespace {

bool is_decomposable(const plan::AggregateCall& call) {
  if (call.duplicates == plan::Duplicates::Remove || !call.order.empty()) {
    return false;
  }
  const std::string& name = call.function->name;
  if (name == "sum" || name == "avg") {
    // An average is made of sums of 38 digits, and must not overflow where they could.
    constexpr int most_averaged_digits = 20;
    const Type& type = call.arguments[0].type();
    return type.is_numeric() && type.physical() != PhysicalType::Float &&
           (name == "sum" || type.precision() <= most_averaged_digits);
  }
  return name == "count" || name == "min" || name == "max" || name == "bool_and" ||
         name == "bool_or";
}

// What each set aggregates: `rows`, by some of their first columns.
struct SharedInput {
  Plan rows;
  std::vector<plan::AggregateCall> calls;
  // The value of each written call, over the columns of these.
  std::vector<Expr> results;
};

class Decomposition {
 public:
  Decomposition(StatementState& state, const Plan& all_keys) : state_(state) {
    const plan::Aggregate& written = *all_keys.as<plan::Aggregate>();
    for (const Assignment& key : written.groups) {
      partial_.groups.push_back({state.make_column(key.column.type, key.column.name), key.value});
    }
    for (const plan::AggregateCall& call : written.calls) {
      shared_.results.push_back(make_cast(result_of(call), call.column.type));
    }
    shared_.rows = Plan(std::move(partial_), {all_keys.input()});
  }

  SharedInput finish() && { return std::move(shared_); }

 private:
  Expr result_of(const plan::AggregateCall& call) {
    const std::string& name = call.function->name;
    if (name == "avg") {
      return make_call("/", {make_cast(combine(call, "sum", "sum"), TypeId::Float64),
                             make_cast(combine(call, "count", "sum"), TypeId::Float64)});
    }
    if (name == "count") {
      return make_coalesce({make_cast(combine(call, name, "sum"), call.column.type),
                            make_literal(Value::integer(call.column.type, 0))});
    }
    return combine(call, name, name);
  }

  Expr combine(const plan::AggregateCall& call, std::string_view first, std::string_view second) {
    plan::AggregateCall& part = partial_.calls.emplace_back(
        make_aggregate_call(state_, *find_aggregate_function(first), call.arguments));
    part.filter = call.filter;
    return shared_.calls
        .emplace_back(make_aggregate_call(state_, *find_aggregate_function(second),
                                          {part.column.reference()}))
        .column.reference();
  }

  StatementState& state_;
  plan::Aggregate partial_;
  SharedInput shared_;
};

SharedInput share_rows(StatementState& state, const Plan& all_keys) {
  const plan::Aggregate& written = *all_keys.as<plan::Aggregate>();
  plan::Project project;
  for (const Assignment& key : written.groups) {
    project.columns.push_back({state.make_column(key.column.type, key.column.name), key.value});
  }
  std::ranges::transform(all_keys.input().columns(), std::back_inserter(project.columns), pass_on);
  SharedInput shared{Plan(std::move(project), {all_keys.input()}), written.calls};
  for (plan::AggregateCall& call : shared.calls) {
    call.column = state.make_column(call.column.type, call.column.name);
    shared.results.push_back(call.column.reference());
  }
  return shared;
}

// A bit for each argument that the set lacks, the last one lowest.
Expr grouping_of(const GroupingCall& call, const GroupingSet& set,
                 std::span<const Assignment> keys) {
  int32_t bits = 0;
  for (const Expr& argument : call.arguments) {
    const auto key = std::ranges::find(keys, argument, &Assignment::value);
    if (key == keys.end()) {
      throw error(sqlstate::grouping_error, "the arguments of grouping() must be keys of GROUP BY")
          .at(call.offset);
    }
    bits = (2 * bits) + (std::ranges::count(set, size_t(key - keys.begin())) > 0 ? 0 : 1);
  }
  return make_literal(Value::integer(TypeId::Int32, bits));
}

}  // namespace

Plan aggregate_by_sets(StatementState& state, const Plan& all_keys,
                       std::span<const GroupingSet> sets, std::span<const GroupingCall> calls) {
  const plan::Aggregate& written = *all_keys.as<plan::Aggregate>();
  if (sets.size() == 1) {
    std::vector<Assignment> groupings;
    for (const GroupingCall& call : calls) {
      groupings.push_back({call.column, grouping_of(call, sets[0], written.groups)});
    }
    return groupings.empty() ? all_keys : make_extension(all_keys, std::move(groupings));
  }
  // With no keys, the shared aggregate would make a row of no input, which is as good as none.
  const SharedInput shared = std::ranges::all_of(written.calls, is_decomposable)
                                 ? Decomposition(state, all_keys).finish()
                                 : share_rows(state, all_keys);
  const Plan definition = state.copy(shared.rows);
  plan::SharedScan scan{state.ids().make_shared_id()};
  for (size_t i = 0; i < definition.columns().size(); ++i) {
    scan.columns.push_back({shared.rows.columns()[i], definition.columns()[i].reference()});
  }

  plan::UnionAll all{all_keys.columns()};
  std::ranges::transform(calls, std::back_inserter(all.columns), &GroupingCall::column);
  std::vector<Plan> branches;
  for (const GroupingSet& set : sets) {
    plan::Aggregate aggregate{.calls = shared.calls};
    std::vector<Expr> values;
    for (size_t i = 0; i < written.groups.size(); ++i) {
      const Column& key = shared.rows.columns()[i];
      const bool is_in_set = std::ranges::count(set, i) > 0;
      if (is_in_set) {
        aggregate.groups.push_back(pass_on(key));
      }
      values.push_back(is_in_set ? key.reference() : make_literal(Value::null(key.type)));
    }
    values.insert(values.end(), shared.results.begin(), shared.results.end());
    for (const GroupingCall& call : calls) {
      values.push_back(grouping_of(call, set, written.groups));
    }
    plan::Project project;
    for (size_t i = 0; i < values.size(); ++i) {
      project.columns.push_back(
          {state.make_column(values[i].type(), all.columns[i].name), values[i]});
    }
    const bool is_one_row = aggregate.groups.empty() && aggregate.calls.empty();
    const Plan groups = is_one_row ? Plan() : Plan(std::move(aggregate), {Plan(scan)});
    branches.push_back(state.copy(Plan(std::move(project), {groups})));
    std::ranges::transform(branches.back().columns(),
                           std::back_inserter(all.sources.emplace_back()), &Column::reference);
  }
  return Plan(plan::With{scan.id}, {definition, Plan(std::move(all), std::move(branches))});
}

}  // namespace trawl::binding
