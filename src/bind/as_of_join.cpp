#include "bind/as_of_join.h"

#include <algorithm>

#include "bind/expr_binder.h"

namespace trawl::binding {
namespace {

// `left` op `right`.
struct Comparison {
  CompareOp op;
  Expr left;
  Expr right;

  bool is_equality() const { return op == CompareOp::Equal || op == CompareOp::NotDistinct; }
};

[[noreturn]] void fail_conditions() {
  throw error(sqlstate::feature_not_supported,
              "an ASOF join needs one inequality between its sides, and otherwise only equalities")
      .with_hint("As in ON a.symbol = b.symbol AND a.time >= b.time.");
}

// The inequality comes last.
std::vector<Comparison> find_comparisons(std::span<const Expr> conditions, const Plan& left,
                                         const Plan& right) {
  const auto is_of = [](const Expr& value, const Plan& side) {
    return value.has_columns() && side.column_set().contains_all(referenced_columns(value));
  };
  std::vector<Comparison> found;
  for (const Expr& condition : conditions) {
    const auto* compare = condition.as<expr::Compare>();
    if (compare == nullptr || compare->op == CompareOp::NotEqual ||
        compare->op == CompareOp::Distinct) {
      fail_conditions();
    }
    const Expr& first = condition.argument(0);
    const Expr& second = condition.argument(1);
    if (is_of(first, left) && is_of(second, right)) {
      found.push_back({compare->op, first, second});
    } else if (is_of(first, right) && is_of(second, left)) {
      found.push_back({mirror(compare->op), second, first});
    } else {
      fail_conditions();
    }
  }
  if (std::ranges::stable_partition(found, &Comparison::is_equality).size() != 1) {
    fail_conditions();
  }
  return found;
}

// Copies of both sides in one, with the left side's columns, then the compared values, whether the
// row is a left one, and the number of a right one.
Plan interleave(StatementState& state, const Plan& left, const Plan& right, const Column& number,
                std::span<const Comparison> comparisons) {
  plan::UnionAll both{left.columns()};
  std::array<plan::Project, 2> sides;
  const auto add = [&](const Expr& of_left, const Expr& of_right, const std::string& name) {
    sides[0].columns.push_back({state.make_column(of_left.type(), name), of_left});
    sides[1].columns.push_back({state.make_column(of_left.type(), name), of_right});
    if (sides[0].columns.size() > both.columns.size()) {
      both.columns.push_back(state.make_column(of_left.type(), name));
    }
  };
  for (const Column& column : left.columns()) {
    add(column.reference(), make_literal(Value::null(column.type)), column.name);
  }
  std::vector<Expr> can_match;
  for (const Comparison& comparison : comparisons) {
    add(comparison.left, comparison.right, "key");
    if (comparison.op != CompareOp::NotDistinct) {
      can_match.push_back(make_is_not_null(comparison.right));
    }
  }
  add(make_boolean(true), make_boolean(false), "is_left");
  add(make_literal(Value::null(number.type)), number.reference(), number.name);
  const std::vector<Plan> copies{state.copy(Plan(sides[0], {left})),
                                 state.copy(Plan(sides[1], {make_filter(right, can_match)}))};
  for (const Plan& copy : copies) {
    std::ranges::transform(copy.columns(), std::back_inserter(both.sources.emplace_back()),
                           &Column::reference);
  }
  return Plan(std::move(both), copies);
}

}  // namespace

Plan make_as_of_join(StatementState& state, JoinKind kind, const Plan& left, const Plan& right,
                     std::span<const Expr> conditions) {
  const std::vector<Comparison> comparisons = find_comparisons(conditions, left, right);
  const CompareOp op = comparisons.back().op;
  const SortDirection direction = op == CompareOp::Greater || op == CompareOp::GreaterEqual
                                      ? SortDirection::Ascending
                                      : SortDirection::Descending;
  const bool is_strict = op == CompareOp::Greater || op == CompareOp::Less;

  const Column number = state.make_column(TypeId::Int64, "row_number");
  const Plan numbered(
      plan::Window{.order = {{comparisons.back().right, direction}}, .calls = {{number}}}, {right});
  const Plan definition = state.copy(numbered);
  plan::SharedScan scan{state.ids().make_shared_id()};
  for (size_t i = 0; i < numbered.columns().size(); ++i) {
    scan.columns.push_back({numbered.columns()[i], definition.columns()[i].reference()});
  }
  const Plan right_rows(scan);

  const Plan both = interleave(state, left, right_rows, number, comparisons);
  const std::span<const Column> added = std::span(both.columns()).subspan(left.columns().size());
  const Expr is_left = added[comparisons.size()].reference();
  plan::Window window;
  std::ranges::transform(added.first(comparisons.size() - 1), std::back_inserter(window.partition),
                         &Column::reference);
  // A left row with no time comes before every right row.
  window.order = {{added[comparisons.size() - 1].reference(), direction, NullOrder::First},
                  {is_left, is_strict ? SortDirection::Descending : SortDirection::Ascending}};
  window.aggregates.push_back(
      {make_aggregate_call(state, *find_aggregate_function("max"), {added.back().reference()}),
       {.unit = plan::FrameUnit::Rows}});
  const Expr is_best = make_compare(CompareOp::Equal, window.aggregates[0].call.column.reference(),
                                    number.reference());
  const Plan matched = make_filter(Plan(std::move(window), {both}), {is_left});
  return Plan(plan::With{scan.id},
              {definition, Plan(plan::Join{kind, {is_best}}, {matched, right_rows})});
}

}  // namespace trawl::binding
