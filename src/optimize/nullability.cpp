#include "optimize/nullability.h"

#include <algorithm>

#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

bool is_null_safe(const expr::Compare& compare) {
  return compare.op == CompareOp::Distinct || compare.op == CompareOp::NotDistinct;
}

// Whether one NULL argument makes the result NULL.
bool is_strict(const Expr& expression) {
  if (const auto* call = expression.as<expr::Call>()) {
    return call->function->nulls == NullHandling::Strict;
  }
  if (const auto* compare = expression.as<expr::Compare>()) {
    return !is_null_safe(*compare);
  }
  return expression.is<expr::Cast>() || expression.is<expr::Not>() || expression.is<expr::InList>();
}

using NullTest = bool (*)(const Expr&, const ColumnSet&);

// Whether `holds` for every result that the CASE can choose when `columns` are NULL.
bool holds_for_branches(const Expr& choice, const ColumnSet& columns, NullTest holds) {
  const std::vector<Expr>& arguments = choice.arguments();
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    if (!rejects_nulls(arguments[i], columns) && !holds(arguments[i + 1], columns)) {
      return false;
    }
  }
  return holds(arguments.back(), columns);
}

bool any_rejects(std::span<const Expr> conjuncts, ColumnId column) {
  const ColumnSet columns({column});
  return std::ranges::any_of(
      conjuncts, [&](const Expr& conjunct) { return rejects_nulls(conjunct, columns); });
}

bool column_is_never_null(ColumnId column, const Plan& plan);

bool scanned_is_never_null(ColumnId column, const plan::Scan& scan) {
  for (const plan::ScanColumn& scanned : scan.columns) {
    if (scanned.column.id == column && !scan.source->schema().fields[scanned.field].nullable) {
      return true;
    }
  }
  return any_rejects(scan.filters, column);
}

bool joined_is_never_null(ColumnId column, const plan::Join& join, const Plan& plan) {
  for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
    if (const Plan& input = input_on(plan, side); input.column_set().contains(column)) {
      return !pads_side(join.kind, side) &&
             ((!preserves_unmatched(join.kind, side) && any_rejects(join.conditions, column)) ||
              column_is_never_null(column, input));
    }
  }
  return join.kind == JoinKind::Mark;
}

size_t position_of(ColumnId column, const Plan& plan) {
  return std::ranges::find(plan.columns(), column, &Column::id) - plan.columns().begin();
}

bool column_is_never_null(ColumnId column, const Plan& plan) {
  if (!plan.column_set().contains(column)) {
    return false;
  }
  if (const auto* scan = plan.as<plan::Scan>()) {
    return scanned_is_never_null(column, *scan);
  }
  if (const auto* join = join_of(plan)) {
    return joined_is_never_null(column, *join, plan);
  }
  if (const auto* values = plan.as<plan::Values>()) {
    const size_t position = position_of(column, plan);
    return std::ranges::all_of(values->rows, [&](const std::vector<Expr>& row) {
      return is_never_null(row[position], plan);
    });
  }
  if (const auto* project = plan.as<plan::Project>()) {
    return is_never_null(*find_definition(project->columns, column), plan.input());
  }
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    const Expr* group = find_definition(aggregate->groups, column);
    return group != nullptr && is_never_null(*group, plan.input());
  }
  if (const auto* union_all = plan.as<plan::UnionAll>()) {
    const size_t position = position_of(column, plan);
    for (size_t i = 0; i < plan.inputs().size(); ++i) {
      if (!is_never_null(union_all->sources[i][position], plan.input(i))) {
        return false;
      }
    }
    return true;
  }
  if (const auto* filter = plan.as<plan::Filter>();
      filter != nullptr && any_rejects(filter->conjuncts, column)) {
    return true;
  }
  // The other nodes leave the columns of their last input as they are.
  return !plan.inputs().empty() && column_is_never_null(column, plan.inputs().back());
}

}  // namespace

bool is_null_for_nulls(const Expr& expression, const ColumnSet& columns) {
  const auto is_null = [&](const Expr& argument) { return is_null_for_nulls(argument, columns); };
  if (const auto column = as_column(expression)) {
    return columns.contains(*column);
  }
  if (const Value* value = expression.literal()) {
    return value->is_null();
  }
  if (expression.is<expr::Case>()) {
    return holds_for_branches(expression, columns, is_null_for_nulls);
  }
  if (expression.is<expr::And>() || expression.is<expr::Or>() || expression.is<expr::Coalesce>()) {
    return std::ranges::all_of(expression.arguments(), is_null);
  }
  return is_strict(expression) && std::ranges::any_of(expression.arguments(), is_null);
}

bool rejects_nulls(const Expr& predicate, const ColumnSet& columns) {
  const auto rejects = [&](const Expr& argument) { return rejects_nulls(argument, columns); };
  if (predicate.is<expr::And>()) {
    return std::ranges::any_of(predicate.arguments(), rejects);
  }
  if (predicate.is<expr::Or>() || predicate.is<expr::Coalesce>()) {
    return std::ranges::all_of(predicate.arguments(), rejects);
  }
  if (predicate.is<expr::Case>()) {
    return holds_for_branches(predicate, columns, rejects_nulls);
  }
  if (predicate.is<expr::Not>() && predicate.argument(0).is<expr::IsNull>()) {
    return is_null_for_nulls(predicate.argument(0).argument(0), columns);
  }
  return is_never_true(predicate) || is_null_for_nulls(predicate, columns);
}

bool is_never_null(const Expr& expression, const Plan& input) {
  const auto never_null = [&](const Expr& argument) { return is_never_null(argument, input); };
  if (const auto column = as_column(expression)) {
    return column_is_never_null(*column, input);
  }
  if (const Value* value = expression.literal()) {
    return !value->is_null();
  }
  if (expression.is<expr::Coalesce>()) {
    return std::ranges::any_of(expression.arguments(), never_null);
  }
  if (const auto* cast = expression.as<expr::Cast>()) {
    return cast->failure == CastFailure::Raise && never_null(expression.argument(0));
  }
  // A strict function may still give NULL, as list_extract does past the end.
  return expression.is<expr::IsNull>();
}

}  // namespace trawl
