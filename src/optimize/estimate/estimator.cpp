#include "optimize/estimate/estimator.h"

#include <algorithm>

#include "base/error.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"
#include "plan/nearest_source.h"
#include "plan/selective_source.h"

namespace trawl {
namespace {

constexpr double most_rows = 1e100;

// Guesses, for where the statistics say nothing.
constexpr double unknown_table_rows = 100'000;
constexpr double unknown_round_rows = 100;
constexpr double unknown_rounds = 10;
constexpr double unknown_list_length = 10;
constexpr double outlying_groups = 0.02;
// People write anti joins to find rows, so some are left whatever the statistics suggest.
constexpr double least_unmatched = 0.2;

double table_rows(const plan::Scan& scan) {
  return std::max(scan.source->estimated_rows().value_or(unknown_table_rows), 1.0);
}

ColumnEstimate table_column(const Plan& plan, const plan::Scan& scan, ColumnId column) {
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    for (const plan::ScanColumn& scanned : *columns) {
      if (scanned.column.id == column) {
        ColumnEstimate estimate =
            estimate_from(scan.source->statistics(scanned.field), table_rows(scan));
        estimate.origin = plan.identity();
        return estimate;
      }
    }
  }
  internal_error("a scan has each column that it filters");
}

double limited(double rows, std::optional<uint64_t> count, uint64_t offset) {
  const double rest = rows - static_cast<double>(offset);
  return count ? std::min(rest, static_cast<double>(*count)) : rest;
}

Plan attach_estimates(const Plan& plan, Estimator& estimator) {
  std::vector<Plan> inputs;
  inputs.reserve(plan.inputs().size());
  for (const Plan& input : plan.inputs()) {
    inputs.push_back(attach_estimates(input, estimator));
  }
  return Plan(plan.node(), std::move(inputs), estimator.rows(plan));
}

}  // namespace

Estimator::Estimator(const Plan& root) {
  find_definitions(root);
}

void Estimator::find_definitions(const Plan& plan) {
  if (const auto* with = plan.as<plan::With>()) {
    definitions_.emplace(with->id, plan.input(0));
  }
  for (const Plan& input : plan.inputs()) {
    find_definitions(input);
  }
}

Estimator::Facts& Estimator::facts_of(const Plan& plan) {
  return facts_.try_emplace(plan.identity(), Facts{plan}).first->second;
}

double Estimator::rows(const Plan& plan) {
  Facts& facts = facts_of(plan);
  if (!facts.rows) {
    facts.rows = is_empty_relation(plan) ? 0 : std::clamp(compute_rows(plan), 1.0, most_rows);
  }
  return *facts.rows;
}

ColumnEstimate Estimator::column(const Plan& plan, ColumnId column) {
  auto& known = facts_of(plan).columns;
  const auto found = known.find(column);
  return found != known.end() ? found->second : (known[column] = compute_column(plan, column));
}

double Estimator::groups(const Plan& input, std::span<const Expr> keys) {
  // Keys from one table have no more combinations than it has rows.
  std::map<const void*, double> combinations;
  for (const Expr& key : keys) {
    const ColumnEstimate estimate =
        estimate_value(key, [&](ColumnId id) { return column(input, id); });
    double& count = combinations.try_emplace(estimate.origin, 1).first->second;
    count = std::min(count * estimate.distinct, std::max(estimate.origin_rows, estimate.distinct));
  }
  double total = 1;
  for (const auto& [origin, count] : combinations) {
    total = std::min(total * count, rows(input));
  }
  return total;
}

ColumnLookup Estimator::inputs_of(const Plan& plan) {
  return [this, &plan](ColumnId id) {
    if (const auto* scan = plan.as<plan::SharedScan>()) {
      return column(definitions_.at(scan->id), id);
    }
    for (const Plan& input : plan.inputs()) {
      if (input.column_set().contains(id)) {
        return column(input, id);
      }
    }
    internal_error("a node uses only the columns of its inputs");
  };
}

double Estimator::growth(const Plan& plan, JoinSide side) {
  const plan::Join& join = *plan.as<plan::Join>();
  if (has_mark(join.kind) || join.kind == JoinKind::Single) {
    return 1;
  }
  const ColumnLookup lookup = inputs_of(plan);
  std::vector<KeyEstimate> keys;
  std::vector<Expr> other_keys;
  std::vector<Expr> residual;
  for (const auto* tests : {&join.conditions, &join.membership}) {
    for (const Expr& test : *tests) {
      const auto key =
          as_join_comparison(test, plan.input(0).column_set(), plan.input(1).column_set());
      if (key && key->is_equality()) {
        keys.push_back({estimate_value(key->left, lookup), estimate_value(key->right, lookup)});
        other_keys.push_back(key->operand(opposite(side)));
      } else {
        residual.push_back(test);
      }
    }
  }
  const Plan& other = input_on(plan, opposite(side));
  const double agreeing = key_selectivity(keys);
  const double matches = rows(other) * agreeing * selectivity(residual, lookup);
  const double matched = std::min({1.0, matches, groups(other, other_keys) * agreeing});
  const bool keeps_unmatched = preserves_unmatched(join.kind, side);
  if (outputs_pairs(join.kind)) {
    return keeps_unmatched ? matches + (1 - matched) : matches;
  }
  return keeps_unmatched ? std::max(1 - matched, least_unmatched) : matched;
}

double Estimator::join_rows(const Plan& plan, const plan::Join& join) {
  double total = 0;
  for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
    if (outputs_side(join.kind, side)) {
      total = std::max(total, rows(input_on(plan, side)) * growth(plan, side));
    }
  }
  return total;
}

double Estimator::compute_rows(const Plan& plan) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    const auto lookup = [&](ColumnId id) { return table_column(plan, *scan, id); };
    const auto* selective = dynamic_cast<const SelectiveSource*>(scan->source.get());
    const double offered =
        table_rows(*scan) * (selective != nullptr ? selective->selectivity() : 1);
    return limited(offered * selectivity(scan->filters, lookup), scan->limit, 0);
  }
  if (const auto* values = plan.as<plan::Values>()) {
    return static_cast<double>(values->rows.size());
  }
  if (const auto* scan = plan.as<plan::SharedScan>()) {
    return rows(definitions_.at(scan->id));
  }
  if (const auto* join = plan.as<plan::Join>()) {
    return join_rows(plan, *join);
  }
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    std::vector<Expr> keys;
    for (const Assignment& group : aggregate->groups) {
      keys.push_back(group.value);
    }
    return groups(plan.input(), keys);
  }
  if (plan.is<plan::UnionAll>()) {
    double total = 0;
    for (const Plan& input : plan.inputs()) {
      total += rows(input);
    }
    return total;
  }
  if (plan.is<plan::WorkingRows>()) {
    return unknown_round_rows;
  }
  if (plan.is<plan::Recursion>()) {
    return rows(plan.input(0)) + (unknown_rounds * rows(plan.input(1)));
  }
  if (const auto* search = plan.as<plan::IndexSearch>()) {
    const auto& source = dynamic_cast<const NearestSource&>(*search->source);
    return rows(plan.input(0)) * static_cast<double>(source.neighbor_count());
  }
  const double input_rows = rows(plan.inputs().back());
  if (const auto* nearest = plan.as<plan::NearestJoin>()) {
    return rows(plan.input(0)) * limited(input_rows, nearest->count, 0);
  }
  if (const auto* filter = plan.as<plan::Filter>()) {
    return input_rows * selectivity(filter->conjuncts, inputs_of(plan));
  }
  if (const auto* limit = plan.as<plan::Limit>()) {
    return limited(input_rows, limit->count, limit->offset);
  }
  if (const auto* top = plan.as<plan::TopK>()) {
    return limited(input_rows, top->count, top->offset);
  }
  return plan.is<plan::Unnest>() ? input_rows * unknown_list_length : input_rows;
}

ColumnEstimate Estimator::unknown_column(const Plan& plan) {
  const double count = std::max(rows(plan), 1.0);
  return {.distinct = count, .origin = plan.identity(), .origin_rows = count};
}

ColumnEstimate Estimator::aggregated_column(const Plan& plan, const plan::AggregateCall& call) {
  const std::string& name = call.function->name;
  if (name == "min" || name == "max") {
    return estimate_value(call.arguments[0], inputs_of(plan));
  }
  ColumnEstimate estimate = unknown_column(plan);
  // Sizes of groups are taken to be spread evenly around their mean.
  const double largest_group = 2 * std::max(rows(plan.input()) / estimate.distinct, 1.0) - 1;
  if (name == "count") {
    estimate.range = {1, largest_group, outlying_groups};
    estimate.distinct = std::min(estimate.distinct, largest_group);
  } else if (name == "sum") {
    estimate.range = estimate_value(call.arguments[0], inputs_of(plan)).range;
    if (estimate.range) {
      const auto [min, max, outliers] = *estimate.range;
      const double largest_sum = largest_group * (min + max) / 2;
      estimate.range = {std::min(min, largest_sum), std::max(max, largest_sum), outlying_groups};
    }
  }
  return estimate;
}

ColumnEstimate Estimator::joined_column(const Plan& plan, const plan::Join& join, ColumnId id) {
  const JoinSide side = plan.input(0).column_set().contains(id) ? JoinSide::Left : JoinSide::Right;
  const ColumnLookup lookup = inputs_of(plan);
  ColumnEstimate estimate = lookup(id);
  if (!preserves_unmatched(join.kind, side)) {
    for (const Expr& condition : join.conditions) {
      const auto pair = as_column_equality(condition);
      if (pair && (pair->first == id || pair->second == id)) {
        estimate.distinct = std::min(lookup(pair->first).distinct, lookup(pair->second).distinct);
      }
    }
  }
  if (pads_side(join.kind, side)) {
    estimate.null_fraction = std::max(estimate.null_fraction, least_unmatched);
  }
  return estimate;
}

// Inputs whose ranges overlap are taken to share their values, and others to share none.
ColumnEstimate Estimator::united_column(const Plan& plan, const plan::UnionAll& all, ColumnId id) {
  const auto position = std::ranges::find(all.columns, id, &Column::id) - all.columns.begin();
  const auto of_input = [&](size_t i) {
    return estimate_value(all.sources[i][position],
                          [&](ColumnId source) { return column(plan.input(i), source); });
  };
  ColumnEstimate united = of_input(0);
  for (size_t i = 1; i < plan.inputs().size(); ++i) {
    const ColumnEstimate next = of_input(i);
    const bool overlaps = united.range && next.range && united.range->min <= next.range->max &&
                          next.range->min <= united.range->max;
    united.distinct =
        overlaps ? std::max(united.distinct, next.distinct) : united.distinct + next.distinct;
    if (united.range && next.range) {
      united.range->min = std::min(united.range->min, next.range->min);
      united.range->max = std::max(united.range->max, next.range->max);
    } else {
      united.range.reset();
    }
    united.is_counted = united.is_counted && next.is_counted;
    united.null_fraction = std::max(united.null_fraction, next.null_fraction);
    united.origin_rows += next.origin_rows;
  }
  united.origin = plan.identity();
  united.kept_share = 1;
  return united;
}

ColumnEstimate Estimator::compute_column(const Plan& plan, ColumnId id) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    ColumnEstimate estimate = after_filter(table_column(plan, *scan, id), id, scan->filters);
    estimate.kept_share = rows(plan) / table_rows(*scan);
    return estimate;
  }
  if (const auto* all = plan.as<plan::UnionAll>()) {
    return united_column(plan, *all, id);
  }
  if (const auto* filter = plan.as<plan::Filter>()) {
    return after_filter(column(plan.input(), id), id, filter->conjuncts);
  }
  const Expr* definition = nullptr;
  if (const auto* project = plan.as<plan::Project>()) {
    definition = find_definition(project->columns, id);
  } else if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    for (const plan::AggregateCall& call : aggregate->calls) {
      if (call.column.id == id) {
        return aggregated_column(plan, call);
      }
    }
    definition = find_definition(aggregate->groups, id);
  } else if (const auto* scan = plan.as<plan::SharedScan>()) {
    definition = find_definition(scan->columns, id);
  }
  if (definition != nullptr) {
    return estimate_value(*definition, inputs_of(plan));
  }
  if (std::ranges::none_of(plan.inputs(),
                           [&](const Plan& input) { return input.column_set().contains(id); })) {
    return unknown_column(plan);
  }
  const auto* join = plan.as<plan::Join>();
  return join != nullptr ? joined_column(plan, *join, id) : inputs_of(plan)(id);
}

Plan with_estimates(const Plan& plan) {
  Estimator estimator(plan);
  return attach_estimates(plan, estimator);
}

}  // namespace trawl
