#include "bind/subquery_guard.h"

#include <algorithm>

#include "bind/coercion.h"

namespace trawl::binding {
namespace {

bool can_raise(const Plan& plan) {
  const auto* dependent = plan.as<plan::DependentJoin>();
  bool found = dependent != nullptr && dependent->join.kind == JoinKind::Single &&
               !has_at_most_one_row(plan.input(1));
  for_each_expression(plan, [&](const Expr& expression) { found |= expression.can_fail(); });
  return found || std::ranges::any_of(plan.inputs(), can_raise);
}

// Shows `subquery` NULLs in place of the outer columns of rows that do not reach it. It then
// neither computes on their values nor finds rows by them, and it is decorrelated as easily as
// before.
Plan mask_outer_columns(ExprBinder& binder, const Plan& subquery) {
  const ColumnSet outer = free_columns(subquery);
  Substitution masks;
  const ExprRewriter mask = [&](const Expr& expression) {
    const auto* column = expression.as<expr::ColumnRef>();
    if (column == nullptr || !outer.contains(column->id)) {
      return map_arguments(expression, mask);
    }
    if (!masks.contains(column->id)) {
      const Column masked = binder.state().make_column(expression.type(), "guarded");
      masks[column->id] =
          binder.reuse_step(binder.block().steps.add_value({masked, binder.guarded(expression)}));
    }
    return masks.at(column->id);
  };
  return rewrite_bottom_up(subquery, [&](const Plan& node) { return map_expressions(node, mask); });
}

Expr fold_constants(const Expr& expression, const QueryContext& context) {
  if (!expression.has_columns()) {
    return fold(expression, context);
  }
  return map_arguments(expression, [&](const Expr& part) { return fold_constants(part, context); });
}

bool may_become_join_key(const Expr& condition) {
  return condition.is<expr::Compare>() &&
         std::ranges::all_of(condition.arguments(), &Expr::has_columns);
}

// Masks cannot stop what fails on the subquery's own rows. This wraps each such expression in
// CASE WHEN reached, where `reached` is a column of the outer row. Join conditions stay as they
// are, since a wrapped one could not be hashed.
Plan gate_failures(ExprBinder& binder, const Plan& subquery, const Expr& guard) {
  std::optional<Expr> reached;
  const auto gate = [&](const Expr& expression) {
    if (!expression.can_fail() || !fold_constants(expression, binder.query()).can_fail()) {
      return expression;
    }
    if (!reached) {
      const Column column = binder.state().make_column(TypeId::Boolean, "reached");
      reached = binder.reuse_step(binder.block().steps.add_value({column, guard}));
    }
    return make_case({*reached, expression, make_literal(Value::null(expression.type()))});
  };
  return rewrite_bottom_up(subquery, [&](const Plan& node) {
    if (node.is<plan::Join>() || node.is<plan::DependentJoin>()) {
      return node;
    }
    return map_expressions(node, [&](const Expr& expression) {
      return node.is<plan::Filter>() && may_become_join_key(expression) ? expression
                                                                        : gate(expression);
    });
  });
}

}  // namespace

Plan guard_subquery(ExprBinder& binder, Plan subquery) {
  const std::optional<Expr> guard = binder.guard();
  if (!guard || !can_raise(subquery)) {
    return subquery;
  }
  subquery = mask_outer_columns(binder, subquery);
  return binder.is_in_branch() ? gate_failures(binder, subquery, *guard) : subquery;
}

bool has_at_most_one_row(const Plan& plan) {
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    return aggregate->groups.empty();
  }
  if (const auto* values = plan.as<plan::Values>()) {
    return values->rows.size() <= 1;
  }
  if (const auto* limit = plan.as<plan::Limit>()) {
    return limit->count && *limit->count <= 1;
  }
  return (plan.is<plan::Project>() || plan.is<plan::Filter>()) && has_at_most_one_row(plan.input());
}

}  // namespace trawl::binding
