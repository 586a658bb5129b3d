#include "optimize/uniqueness.h"

#include <algorithm>

#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

// The columns of `input` that `conjuncts` equate with a value from elsewhere.
ColumnSet pinned_columns(std::span<const Expr> conjuncts, const ColumnSet& input) {
  ColumnSet pinned;
  for (const Expr& conjunct : conjuncts) {
    if (!is_equality(conjunct) || conjunct.is_volatile()) {
      continue;
    }
    for (const size_t i : {0U, 1U}) {
      const auto column = as_column(conjunct.argument(i));
      if (column && input.contains(*column) && !uses_any(conjunct.argument(1 - i), input)) {
        pinned.insert(*column);
      }
    }
  }
  return pinned;
}

bool join_is_unique_on(const Plan& plan, const plan::Join& join, const ColumnSet& columns) {
  return std::ranges::any_of(std::array{JoinSide::Left, JoinSide::Right}, [&](JoinSide side) {
    if (!outputs_side(join.kind, side) || pads_side(join.kind, side)) {
      return false;
    }
    const bool rows_appear_once = !outputs_pairs(join.kind) || join.kind == JoinKind::Single ||
                                  matches_at_most_one(plan, opposite(side));
    return rows_appear_once && is_unique_on(input_on(plan, side), columns);
  });
}

}  // namespace

bool is_unique_on(const Plan& plan, const ColumnSet& columns) {
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    return std::ranges::all_of(aggregate->groups, [&](const Assignment& group) {
      return columns.contains(group.column.id);
    });
  }
  if (const auto* values = plan.as<plan::Values>()) {
    return values->rows.size() <= 1;
  }
  if (const auto* project = plan.as<plan::Project>()) {
    ColumnSet sources;
    for (const auto& [column, value] : project->columns) {
      if (const auto source = as_column(value); source && columns.contains(column.id)) {
        sources.insert(*source);
      }
    }
    return is_unique_on(plan.input(), sources);
  }
  if (const auto* filter = plan.as<plan::Filter>()) {
    ColumnSet known = pinned_columns(filter->conjuncts, plan.column_set());
    known.insert(columns);
    return is_unique_on(plan.input(), known);
  }
  if (const auto* limit = plan.as<plan::Limit>()) {
    return (limit->count && *limit->count <= 1) || is_unique_on(plan.input(), columns);
  }
  if (const auto* join = plan.as<plan::Join>()) {
    return join_is_unique_on(plan, *join, columns);
  }
  const bool repeats_no_row = plan.is<plan::Sort>() || plan.is<plan::TopK>() ||
                              plan.is<plan::Window>() || plan.is<plan::With>();
  return repeats_no_row && is_unique_on(plan.inputs().back(), columns);
}

bool has_exactly_one_row(const Plan& plan) {
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    return aggregate->groups.empty();
  }
  if (const auto* values = plan.as<plan::Values>()) {
    return values->rows.size() == 1;
  }
  const bool keeps_rows =
      plan.is<plan::Project>() || plan.is<plan::Sort>() || plan.is<plan::With>();
  return keeps_rows && has_exactly_one_row(plan.inputs().back());
}

bool matches_at_most_one(const Plan& join, JoinSide side) {
  const Plan& input = input_on(join, side);
  return is_unique_on(input, pinned_columns(join_of(join)->conditions, input.column_set()));
}

}  // namespace trawl
