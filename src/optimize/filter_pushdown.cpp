// Moves each conjunct down as far as it goes: into a scan, or into the join whose sides it
// compares.
//
//   Filter a.k = b.k AND a.x > 0              InnerJoin on a.k = b.k
//     InnerJoin                        =>       Scan a  filter: a.x > 0
//       Scan a                                  Scan b
//       Scan b
//
// Nothing moves past a LIMIT, into a NULL-padded side, or past an aggregate with no groups. A
// volatile or correlated conjunct stays put. One that can fail does not overtake its guards: in
// `x IN (SELECT ..) AND 1 / x > 0` the division stays above the subquery's join.

#include <algorithm>

#include "optimize/join_alternatives.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

using Conjuncts = std::vector<Expr>;
using Test = std::function<bool(const Expr&)>;

Plan push(const Plan& plan, Conjuncts conjuncts);

// Whether this gives keys to a join within `plan`, as an equality or an OR of them. Such a conjunct
// goes down ahead of its guards, since holding it back would leave a cross product.
bool is_join_key(const Expr& conjunct, const Plan& plan) {
  if (!uses_only(conjunct, plan.column_set())) {
    return false;
  }
  for (const Plan& input : plan.inputs()) {
    if (uses_only(conjunct, input.column_set())) {
      return is_join_key(conjunct, input);
    }
  }
  const plan::Join* join = join_of(plan);
  return join != nullptr && join->kind == JoinKind::Inner &&
         (is_equality(conjunct) ||
          implies_keys(conjunct, plan.input(0).column_set(), plan.input(1).column_set()));
}

// Removes and returns the conjuncts that may go into `target`. Of those that stay, the ones for
// which `is_guard` holds keep back the later ones that can fail.
Conjuncts take(Conjuncts& conjuncts, const Plan& target, const Test& can_move, const Test& is_guard,
               bool guarded = false) {
  Conjuncts moved;
  Conjuncts kept;
  for (Expr& conjunct : conjuncts) {
    const bool held = guarded && conjunct.can_fail() && !is_join_key(conjunct, target);
    if (!held && !conjunct.is_volatile() && can_move(conjunct)) {
      moved.push_back(std::move(conjunct));
    } else {
      guarded = guarded || is_guard(conjunct);
      kept.push_back(std::move(conjunct));
    }
  }
  conjuncts = std::move(kept);
  return moved;
}

Conjuncts take(Conjuncts& conjuncts, const Plan& target, const Test& can_move) {
  return take(conjuncts, target, can_move, [](const Expr&) { return true; });
}

Test within(const ColumnSet& columns) {
  return [&columns](const Expr& conjunct) { return uses_only(conjunct, columns); };
}

void append(Conjuncts& conjuncts, const Conjuncts& more) {
  for (const Expr& conjunct : more) {
    add_conjunct(conjuncts, conjunct);
  }
}

// Pushes `moved` into the last input, and filters the node's output by `kept`.
Plan descend(const Plan& plan, Conjuncts moved, Conjuncts kept) {
  std::vector<Plan> inputs;
  for (size_t i = 0; i + 1 < plan.inputs().size(); ++i) {
    inputs.push_back(push(plan.input(i), {}));
  }
  if (!plan.inputs().empty()) {
    inputs.push_back(push(plan.inputs().back(), std::move(moved)));
  }
  return make_filter(plan.with_inputs(std::move(inputs)), std::move(kept));
}

// Whether the conjunct, with the values of `assignments` in it, can be tested on their input.
bool can_inline(const Expr& conjunct, std::span<const Assignment> assignments, const Plan& input) {
  return std::ranges::all_of(referenced_columns(conjunct), [&](ColumnId column) {
    const Expr* value = find_definition(assignments, column);
    if (value == nullptr || value->is_volatile() || !uses_only(*value, input.column_set())) {
      return false;
    }
    // Below a join, a value that can fail would meet rows that the join drops.
    return value->arguments().empty() ||
           (is_small(*value) && is_small(conjunct) && !(value->can_fail() && contains_join(input)));
  });
}

Conjuncts inlined(Conjuncts conjuncts, std::span<const Assignment> assignments) {
  if (!conjuncts.empty()) {
    const Substitution definitions = definitions_of(assignments);
    for (Expr& conjunct : conjuncts) {
      conjunct = substitute(conjunct, definitions);
    }
  }
  return flatten_conjuncts(conjuncts);
}

Plan push_through_assignments(const Plan& plan, std::span<const Assignment> assignments,
                              Conjuncts conjuncts) {
  Conjuncts moved = take(conjuncts, plan.input(), [&](const Expr& conjunct) {
    return can_inline(conjunct, assignments, plan.input());
  });
  return descend(plan, inlined(std::move(moved), assignments), std::move(conjuncts));
}

// Rows of one group, or one partition, agree on the key only as far as `=` can tell. So a conjunct
// that could tell 0.0 from -0.0 has to see the value that stands for the group.
bool respects_equality(const Expr& expression) {
  const auto is_ambiguous = [](const Expr& argument) {
    const Type& type = argument.type();
    return argument.has_columns() &&
           (type.is_float() || type.is_nested() || type.id() == TypeId::Interval);
  };
  const bool only_compares = expression.is<expr::Compare>() || expression.is<expr::InList>() ||
                             expression.is<expr::IsNull>();
  return (only_compares || std::ranges::none_of(expression.arguments(), is_ambiguous)) &&
         std::ranges::all_of(expression.arguments(), respects_equality);
}

Plan push_through_aggregate(const Plan& plan, const plan::Aggregate& aggregate,
                            Conjuncts conjuncts) {
  Conjuncts moved = take(conjuncts, plan.input(), [&](const Expr& conjunct) {
    return !aggregate.groups.empty() && respects_equality(conjunct) &&
           can_inline(conjunct, aggregate.groups, plan.input()) &&
           !(conjunct.can_fail() && contains_join(plan));
  });
  return descend(plan, inlined(std::move(moved), aggregate.groups), std::move(conjuncts));
}

Plan push_through_window(const Plan& plan, const plan::Window& window, Conjuncts conjuncts) {
  ColumnSet keys;
  for (const Expr& key : window.partition) {
    if (const auto column = as_column(key); column && plan.column_set().contains(*column)) {
      keys.insert(*column);
    }
  }
  Conjuncts moved = take(conjuncts, plan.input(), [&](const Expr& conjunct) {
    return uses_only(conjunct, keys) && respects_equality(conjunct);
  });
  return descend(plan, std::move(moved), std::move(conjuncts));
}

Plan push_through_union(const Plan& plan, const plan::UnionAll& union_all, Conjuncts conjuncts) {
  std::vector<std::vector<Assignment>> branches(plan.inputs().size());
  for (size_t i = 0; i < branches.size(); ++i) {
    for (size_t c = 0; c < union_all.columns.size(); ++c) {
      branches[i].push_back({union_all.columns[c], union_all.sources[i][c]});
    }
  }
  const Conjuncts moved = take(conjuncts, plan, [&](const Expr& conjunct) {
    for (size_t i = 0; i < branches.size(); ++i) {
      if (!can_inline(conjunct, branches[i], plan.input(i))) {
        return false;
      }
    }
    return true;
  });
  std::vector<Plan> inputs;
  for (size_t i = 0; i < branches.size(); ++i) {
    inputs.push_back(push(plan.input(i), inlined(moved, branches[i])));
  }
  return make_filter(plan.with_inputs(std::move(inputs)), std::move(conjuncts));
}

// Takes what can go into one side, from the join's conditions and from the conjuncts above it.
Conjuncts take_for_side(const Plan& plan, plan::Join& join, Conjuncts& above, JoinSide side) {
  const Plan& input = input_on(plan, side);
  const Test is_local = within(input.column_set());
  const bool is_subquery = plan.is<plan::DependentJoin>() && side == JoinSide::Right;
  Conjuncts moved;
  if (!preserves_unmatched(join.kind, side)) {
    const Test is_guard = [&](const Expr& conjunct) {
      return is_local(conjunct) || !uses_only(conjunct, plan.column_set());
    };
    moved = take(join.conditions, input, is_local, is_guard);
  }
  if (outputs_side(join.kind, side) && !pads_side(join.kind, side)) {
    const bool is_inner = join.kind == JoinKind::Inner;
    const Test is_guard = [&](const Expr& conjunct) { return !is_inner || is_local(conjunct); };
    // A semi or an anti join was a conjunct, and stands for one that was written earlier.
    const bool join_guards = !outputs_pairs(join.kind) && !has_mark(join.kind);
    append(moved, take(above, input, is_local, is_guard, join_guards || is_subquery));
  }
  return moved;
}

Plan push_through_join(const Plan& plan, plan::Join join, Conjuncts above) {
  join.conditions = flatten_conjuncts(join.conditions);
  if (join.kind == JoinKind::Inner) {
    append(join.conditions, std::exchange(above, {}));
  }
  Plan left = push(plan.input(0), take_for_side(plan, join, above, JoinSide::Left));
  Plan right = push(plan.input(1), take_for_side(plan, join, above, JoinSide::Right));
  return make_filter(with_join(plan, std::move(join), {std::move(left), std::move(right)}),
                     std::move(above));
}

Plan push_through_filter(const Plan& plan, const plan::Filter& filter, const Conjuncts& above) {
  Conjuncts conjuncts = flatten_conjuncts(filter.conjuncts);
  append(conjuncts, above);
  Conjuncts moved = take(conjuncts, plan.input(), within(plan.column_set()));
  const Plan input = push(plan.input(), std::move(moved));
  if (const auto* below = input.as<plan::Filter>(); below != nullptr && !conjuncts.empty()) {
    conjuncts.insert(conjuncts.begin(), below->conjuncts.begin(), below->conjuncts.end());
    return make_filter(input.input(), std::move(conjuncts));
  }
  return make_filter(input, std::move(conjuncts));
}

// The conjuncts are not volatile, and use only the columns of `plan`.
Plan push(const Plan& plan, Conjuncts conjuncts) {
  if (const auto* scan = plan.as<plan::Scan>(); scan != nullptr && !scan->limit) {
    if (conjuncts.empty()) {
      return plan;
    }
    plan::Scan filtered = *scan;
    append(filtered.filters, conjuncts);
    return Plan(std::move(filtered));
  }
  if (const auto* filter = plan.as<plan::Filter>()) {
    return push_through_filter(plan, *filter, conjuncts);
  }
  if (const plan::Join* join = join_of(plan)) {
    return push_through_join(plan, *join, std::move(conjuncts));
  }
  if (const auto* project = plan.as<plan::Project>()) {
    return push_through_assignments(plan, project->columns, std::move(conjuncts));
  }
  if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    return push_through_aggregate(plan, *aggregate, std::move(conjuncts));
  }
  if (const auto* window = plan.as<plan::Window>()) {
    return push_through_window(plan, *window, std::move(conjuncts));
  }
  if (const auto* union_all = plan.as<plan::UnionAll>()) {
    return push_through_union(plan, *union_all, std::move(conjuncts));
  }
  Conjuncts moved;
  if (plan.is<plan::Sort>() || plan.is<plan::With>() || plan.is<plan::Unnest>()) {
    const Plan& input = plan.inputs().back();
    moved = take(conjuncts, input, within(input.column_set()));
  }
  return descend(plan, std::move(moved), std::move(conjuncts));
}

}  // namespace

Plan push_filters(const Plan& plan, std::vector<Expr> conjuncts) {
  return conjuncts.empty() ? plan : push(plan, std::move(conjuncts));
}

Plan filter_pushdown(const Plan& plan, RuleContext& /*context*/) {
  return push(plan, {});
}

}  // namespace trawl
