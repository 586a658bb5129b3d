#include "optimize/patterns.h"

#include <algorithm>

namespace trawl {
namespace {

bool fits(const Expr& expression, int& budget) {
  return --budget >= 0 && std::ranges::all_of(expression.arguments(), [&](const Expr& argument) {
    return fits(argument, budget);
  });
}

bool is_mirror_image(const Expr& left, const Expr& right) {
  const auto* compare = left.as<expr::Compare>();
  return compare != nullptr && is_comparison(right, mirror(compare->op)) &&
         left.argument(0) == right.argument(1) && left.argument(1) == right.argument(0);
}

}  // namespace

std::optional<ColumnId> as_column(const Expr& expression) {
  const auto* column = expression.as<expr::ColumnRef>();
  return column != nullptr ? std::optional(column->id) : std::nullopt;
}

bool uses_only(const Expr& expression, const ColumnSet& columns) {
  if (const auto column = as_column(expression)) {
    return columns.contains(*column);
  }
  return std::ranges::all_of(expression.arguments(),
                             [&](const Expr& argument) { return uses_only(argument, columns); });
}

bool uses_any(const Expr& expression, const ColumnSet& columns) {
  if (const auto column = as_column(expression)) {
    return columns.contains(*column);
  }
  return std::ranges::any_of(expression.arguments(),
                             [&](const Expr& argument) { return uses_any(argument, columns); });
}

bool is_harmless(const Expr& expression) {
  return !expression.can_fail() && !expression.is_volatile();
}

bool is_small(const Expr& expression) {
  int budget = 256;
  return fits(expression, budget);
}

bool is_true(const Expr& expression) {
  const Value* value = expression.literal();
  return value != nullptr && !value->is_null() && value->as_bool();
}

bool is_never_true(const Expr& expression) {
  return expression.literal() != nullptr && !is_true(expression);
}

bool is_comparison(const Expr& expression, CompareOp op) {
  const auto* compare = expression.as<expr::Compare>();
  return compare != nullptr && compare->op == op;
}

bool is_equality(const Expr& expression) {
  return is_comparison(expression, CompareOp::Equal) ||
         is_comparison(expression, CompareOp::NotDistinct);
}

std::optional<std::pair<ColumnId, ColumnId>> as_column_equality(const Expr& expression) {
  if (!is_equality(expression)) {
    return std::nullopt;
  }
  const auto left = as_column(expression.argument(0));
  const auto right = as_column(expression.argument(1));
  return left && right ? std::optional(std::pair(*left, *right)) : std::nullopt;
}

std::vector<Expr> flatten_conjuncts(std::span<const Expr> conjuncts) {
  std::vector<Expr> flat;
  for (const Expr& conjunct : conjuncts) {
    for (Expr& part : split_conjuncts(conjunct)) {
      flat.push_back(std::move(part));
    }
  }
  return flat;
}

bool contains_conjunct(std::span<const Expr> conjuncts, const Expr& conjunct) {
  return !conjunct.is_volatile() && std::ranges::any_of(conjuncts, [&](const Expr& other) {
    return other == conjunct || is_mirror_image(other, conjunct);
  });
}

void add_conjunct(std::vector<Expr>& conjuncts, const Expr& conjunct) {
  if (!contains_conjunct(conjuncts, conjunct)) {
    conjuncts.push_back(conjunct);
  }
}

bool is_passed_on(const Assignment& assignment) {
  return as_column(assignment.value) == assignment.column.id;
}

Substitution definitions_of(std::span<const Assignment> assignments) {
  Substitution definitions;
  for (const Assignment& assignment : assignments) {
    if (!is_passed_on(assignment)) {
      definitions.emplace(assignment.column.id, assignment.value);
    }
  }
  return definitions;
}

const Expr* find_definition(std::span<const Assignment> assignments, ColumnId column) {
  for (const Assignment& assignment : assignments) {
    if (assignment.column.id == column) {
      return &assignment.value;
    }
  }
  return nullptr;
}

const plan::Join* join_of(const Plan& plan) {
  const auto* dependent = plan.as<plan::DependentJoin>();
  return dependent != nullptr ? &dependent->join : plan.as<plan::Join>();
}

Plan with_join(const Plan& plan, plan::Join join, std::vector<Plan> inputs) {
  if (plan.is<plan::DependentJoin>()) {
    return Plan(plan::DependentJoin{std::move(join)}, std::move(inputs));
  }
  return Plan(std::move(join), std::move(inputs));
}

const Plan& input_on(const Plan& join, JoinSide side) {
  return join.input(side == JoinSide::Left ? 0 : 1);
}

bool contains_join(const Plan& plan) {
  return join_of(plan) != nullptr || std::ranges::any_of(plan.inputs(), contains_join);
}

bool is_empty_relation(const Plan& plan) {
  const auto* values = plan.as<plan::Values>();
  return values != nullptr && values->rows.empty();
}

bool is_unit_relation(const Plan& plan) {
  const auto* values = plan.as<plan::Values>();
  return values != nullptr && values->rows.size() == 1 && values->columns.empty();
}

}  // namespace trawl
