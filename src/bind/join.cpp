// Joins: their names, USING, LATERAL, and subqueries in ON.

#include <algorithm>

#include "bind/as_of_join.h"
#include "bind/coercion.h"
#include "bind/comparison.h"
#include "bind/expr_binder.h"
#include "bind/from.h"
#include "plan/join_kind.h"

namespace trawl::binding {
namespace {

JoinKind to_join_kind(syntax::Join::Kind kind) {
  switch (kind) {
    case syntax::Join::Kind::Cross:
    case syntax::Join::Kind::Inner:
      return JoinKind::Inner;
    case syntax::Join::Kind::Left:
      return JoinKind::Left;
    case syntax::Join::Kind::Right:
      return JoinKind::Right;
    case syntax::Join::Kind::Full:
      return JoinKind::Full;
    case syntax::Join::Kind::Semi:
      return JoinKind::LeftSemi;
    case syntax::Join::Kind::Anti:
      return JoinKind::LeftAnti;
    case syntax::Join::Kind::RightSemi:
      return JoinKind::RightSemi;
    case syntax::Join::Kind::RightAnti:
      return JoinKind::RightAnti;
  }
  unreachable();
}

BoundFrom bind_right(const FromContext& context, BoundFrom& left, const syntax::FromItem& item) {
  Scope scope{context.left, &context.block, std::move(left.names)};
  BoundFrom right = bind_from_item({context.state, context.block, context.outer, &scope}, item);
  left.names = std::move(scope.names);
  return right;
}

Plan make_dependent_join(JoinKind kind, Plan left, Plan right, std::vector<Expr> conditions = {}) {
  return Plan(plan::DependentJoin{{kind, std::move(conditions)}},
              {std::move(left), std::move(right)});
}

// A FULL JOIN is the LEFT JOIN, and the right rows that have no match.
Plan full_join_by_parts(const FromContext& context, const Plan& left, const Plan& right,
                        const std::vector<Expr>& conditions) {
  plan::UnionAll both{left.columns(), {{}, {}}};
  both.columns.insert(both.columns.end(), right.columns().begin(), right.columns().end());
  const Plan matched =
      make_dependent_join(JoinKind::Left, left, context.block.filter(right, conditions));
  const Plan unmatched =
      make_dependent_join(JoinKind::LeftAnti, right, context.block.filter(left, conditions));
  const std::vector<Plan> parts = {context.state.copy(make_selection(matched, both.columns)),
                                   context.state.copy(unmatched)};
  for (const Column& column : left.columns()) {
    both.sources[1].push_back(make_literal(Value::null(column.type)));
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const Column& column : parts[i].columns()) {
      both.sources[i].push_back(column.reference());
    }
  }
  return Plan(std::move(both), parts);
}

// The conditions hold a subquery that needs a row of each side, so one side is filtered for each
// row of the other.
Plan join_for_each_row(const FromContext& context, JoinKind kind, Plan left, Plan right,
                       std::vector<Expr> conditions) {
  if (kind == JoinKind::Full) {
    return full_join_by_parts(context, left, right, conditions);
  }
  if (kind == JoinKind::Right || kind == JoinKind::RightSemi || kind == JoinKind::RightAnti) {
    std::swap(left, right);
    kind = *swap_sides(kind);
  }
  return make_dependent_join(kind, std::move(left),
                             context.block.filter(std::move(right), std::move(conditions)));
}

// The columns that the steps of `conditions` put in them.
std::vector<Expr> step_columns(const DeferredSteps& steps, std::span<const Expr> conditions) {
  std::vector<Expr> columns;
  for (const ColumnId id : referenced_columns(conditions)) {
    if (steps.defines(id)) {
      columns.push_back(make_column(id, Type()));
    }
  }
  return columns;
}

Plan make_join(const FromContext& context, JoinKind kind, Plan left, const BoundFrom& right_item,
               std::vector<Expr> conditions) {
  Plan right = right_item.plan;
  DeferredSteps& steps = context.block.steps;
  const bool dependent = right_item.lateral && free_columns(right).intersects(left.column_set());
  if (dependent && (preserves_unmatched(kind, JoinSide::Right) || kind == JoinKind::RightSemi)) {
    throw error(sqlstate::invalid_column_reference,
                "a LATERAL item that refers to the left side needs an INNER or LEFT join");
  }
  const std::vector<Expr> subqueries = step_columns(steps, conditions);
  if (kind == JoinKind::Inner && dependent && right.is<plan::Unnest>() &&
      right.input().is<plan::Values>()) {
    return context.block.filter(right.with_inputs({std::move(left)}), std::move(conditions));
  }
  if (kind == JoinKind::Inner && !subqueries.empty()) {
    return context.block.filter(make_join(context, kind, std::move(left), right_item, {}),
                                std::move(conditions));
  }
  if (!subqueries.empty()) {
    const ColumnSet needed = steps.dependencies(subqueries);
    const bool needs_right = needed.intersects(right.column_set());
    if (needs_right && needed.intersects(left.column_set())) {
      return join_for_each_row(context, kind, std::move(left), right, std::move(conditions));
    }
    Plan& side = needs_right ? right : left;
    side = steps.attach(side, subqueries);
  }
  if (dependent) {
    return make_dependent_join(kind, std::move(left), std::move(right), std::move(conditions));
  }
  return Plan(plan::Join{kind, std::move(conditions)}, {std::move(left), std::move(right)});
}

// With USING, the last column is the time.
Plan join_as_of(const FromContext& context, const syntax::Join& join, const Plan& left,
                const BoundFrom& right, std::vector<Expr> conditions) {
  const JoinKind kind = to_join_kind(join.kind);
  if ((kind != JoinKind::Inner && kind != JoinKind::Left) ||
      free_columns(right.plan).intersects(left.column_set())) {
    throw error(sqlstate::feature_not_supported, "an ASOF join is INNER or LEFT, and not LATERAL");
  }
  if (!join.on && !conditions.empty() && conditions.back().is<expr::Compare>()) {
    const Expr equal = conditions.back();
    conditions.back() = make_compare(CompareOp::GreaterEqual, equal.argument(0), equal.argument(1));
  }
  return make_as_of_join(context.state, kind, left, right.plan, conditions);
}

std::vector<syntax::Name> common_columns(const Names& left, const Names& right) {
  std::vector<syntax::Name> names;
  for (const NamedColumn& column : left.columns) {
    const NamedColumn* other = column.hidden ? nullptr : find_column(right.columns, column.name);
    if (other != nullptr && !other->hidden) {
      names.push_back({column.name});
    }
  }
  return names;
}

// Takes the column out of those that need no qualifier.
NamedColumn take_using_column(Names& names, const std::string& name, std::string_view side) {
  const NamedColumn* found = find_column(names.columns, name);
  if (found == nullptr) {
    throw error(sqlstate::undefined_column,
                "column \"{}\" specified in USING clause does not exist in {} table", name, side);
  }
  NamedColumn column = *found;
  names.columns.erase(names.columns.begin() + (found - names.columns.data()));
  return column;
}

Expr merged_value(JoinKind kind, std::vector<Expr> values, const QueryContext& context) {
  if (!outputs_pairs(kind)) {
    return values[outputs_side(kind, JoinSide::Left) ? 0 : 1];
  }
  unify(values, "JOIN/USING", context);
  if (kind == JoinKind::Full) {
    return make_coalesce(std::move(values));
  }
  return values[kind == JoinKind::Right ? 1 : 0];
}

// Returns the conditions. Each pair of columns becomes one in `merged`.
std::vector<Expr> bind_using(const syntax::Join& join, Names& left, Names& right, Names& merged,
                             const QueryContext& context) {
  std::vector<Expr> conditions;
  for (const syntax::Name& name : join.natural ? common_columns(left, right) : join.using_columns) {
    if (find_column(merged.columns, name.text) != nullptr) {
      throw error(sqlstate::duplicate_column, "column \"{}\" appears more than once in USING",
                  name.text);
    }
    const NamedColumn a = take_using_column(left, name.text, "left");
    const NamedColumn b = take_using_column(right, name.text, "right");
    merged.columns.push_back(
        {a.name, merged_value(to_join_kind(join.kind), {a.value, b.value}, context)});
    conditions.push_back(compare_any_types(CompareOp::Equal, a.value, b.value, context));
  }
  return conditions;
}

std::vector<Expr> bind_on(const FromContext& context, const syntax::Expr& on, const Names& left,
                          const Names& right) {
  Scope scope{context.outer, &context.block, left};
  scope.names.append(right);
  const Clause clause = std::exchange(context.block.clause, Clause::JoinCondition);
  std::vector<Expr> conditions = ExprBinder(context.state, scope).bind_conjuncts(on, "JOIN/ON");
  context.block.clause = clause;
  context.block.conditions.push_back(make_and(conditions));
  return conditions;
}

}  // namespace

BoundFrom bind_from(StatementState& state, Block& block, std::span<const syntax::FromItemPtr> items,
                    const Scope* outer) {
  if (items.empty() && outer != nullptr && outer->input != nullptr) {
    block.tables.push_back({"", outer->input->plan});
    block.conditions = outer->input->conditions;
    return {outer->input->plan, outer->input->names};
  }
  if (items.empty()) {
    return {};
  }
  const FromContext context{state, block, outer, outer};
  return bind_beside(context, bind_from_item(context, *items[0]), items.subspan(1));
}

BoundFrom bind_beside(const FromContext& context, BoundFrom all,
                      std::span<const syntax::FromItemPtr> items) {
  if (items.size() >= StatementState::max_plan_depth) {
    fail_too_complex();
  }
  for (const syntax::FromItemPtr& item : items) {
    BoundFrom right = bind_right(context, all, *item);
    all.plan = make_join(context, JoinKind::Inner, std::move(all.plan), right, {});
    at_offset(item->offset, [&] { all.names.append(std::move(right.names)); });
  }
  return all;
}

Plan join_on(const FromContext& context, JoinKind kind, const BoundFrom& left,
             const BoundFrom& right, const syntax::Expr& on) {
  return make_join(context, kind, left.plan, right, bind_on(context, on, left.names, right.names));
}

BoundFrom bind_join(const FromContext& context, const syntax::Join& join) {
  BoundFrom left = bind_from_item(context, *join.left);
  BoundFrom right = bind_right(context, left, *join.right);
  return join_bound(context, join, std::move(left), std::move(right));
}

BoundFrom join_bound(const FromContext& context, const syntax::Join& join, BoundFrom left,
                     BoundFrom right) {
  const JoinKind kind = to_join_kind(join.kind);
  BoundFrom joined{.lateral = left.lateral || right.lateral};
  std::vector<Expr> conditions =
      join.on ? bind_on(context, *join.on, left.names, right.names)
              : bind_using(join, left.names, right.names, joined.names, context.state.query());
  joined.plan = join.as_of
                    ? join_as_of(context, join, left.plan, right, std::move(conditions))
                    : make_join(context, kind, std::move(left.plan), right, std::move(conditions));
  if (outputs_side(kind, JoinSide::Left)) {
    joined.names.append(std::move(left.names));
  }
  if (outputs_side(kind, JoinSide::Right)) {
    joined.names.append(std::move(right.names));
  }
  return joined;
}

}  // namespace trawl::binding
