// Replaces each DependentJoin by ordinary joins, innermost first. It takes the first way that
// works:
//
// 1. A subquery that only unnests the outer row's lists is stacked on the outer input.
// 2. An aggregate with no groups, correlated by equalities, is grouped and outer-joined:
//
//      DependentJoin Single               Project n := coalesce(n', 0)
//        o                                  LeftJoin on o.k = k
//        Aggregate n := count(*)     =>       o
//          Filter t.k = o.k                   Aggregate n' := count(*) by k := t.k
//            t                                  t
//
// 3. Correlated filters and projections are lifted into the join and above it (lift.h).
// 4. Anything else is evaluated over the domain of the outer values (domain.h).

#include <algorithm>

#include "optimize/aggregate_calls.h"
#include "optimize/decorrelate/correlation.h"
#include "optimize/decorrelate/domain.h"
#include "optimize/decorrelate/lift.h"
#include "optimize/nullability.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

Expr when(const Expr& test, const Expr& value, const Expr& otherwise) {
  return is_true(test) ? value : make_case({test, value, otherwise});
}

Expr when(const Expr& test, const Expr& value) {
  return when(test, value, make_literal(Value::null(value.type())));
}

// `subquery` with `base` in the place of its FROM-less row, if it is one chain of per-row steps.
std::optional<Plan> stack_on(const Plan& subquery, const Plan& base) {
  if (is_unit_relation(subquery)) {
    return base;
  }
  const auto* project = subquery.as<plan::Project>();
  if (project == nullptr && !subquery.is<plan::Filter>() && !subquery.is<plan::Unnest>()) {
    return std::nullopt;
  }
  const std::optional<Plan> input = stack_on(subquery.input(), base);
  if (!input || project == nullptr) {
    return input ? std::optional(subquery.with_inputs({*input})) : std::nullopt;
  }
  std::vector<Assignment> added = project->columns;
  std::erase_if(added, is_passed_on);
  return make_extension(*input, std::move(added));
}

// EXISTS asks only whether there is a row, which these nodes do not change.
const Plan& skip_to_existence(const Plan& subquery) {
  const auto* limit = subquery.as<plan::Limit>();
  const auto* aggregate = subquery.as<plan::Aggregate>();
  const bool skip = subquery.is<plan::Project>() || subquery.is<plan::Sort>() ||
                    (limit != nullptr && limit->offset == 0 && limit->count != 0U) ||
                    (aggregate != nullptr && !aggregate->groups.empty());
  return skip ? skip_to_existence(subquery.input()) : subquery;
}

class Decorrelator {
 public:
  Decorrelator(const Plan& plan, IdAllocator& ids)
      : join_(*join_of(plan)), left_(plan.input(0)), right_(plan.input(1)), ids_(ids) {
    join_.conditions = flatten_conjuncts(join_.conditions);
    if (!outputs_pairs(join_.kind) && join_.membership.empty() &&
        !referenced_columns(join_.conditions).intersects(right_.column_set())) {
      right_ = Plan(skip_to_existence(right_));
    }
    for (const ColumnId column : free_columns(right_)) {
      if (left_.column_set().contains(column)) {
        outer_.insert(column);
      }
    }
  }

  Plan run() {
    if (outer_.empty()) {
      return Plan(join_, {left_, right_});
    }
    if (join_.kind == JoinKind::Inner) {
      if (const std::optional<Plan> stacked = stack_on(right_, left_)) {
        return make_filter(*stacked, join_.conditions);
      }
    }
    if (std::optional<Plan> rest = join_scalar_aggregate(right_)) {
      right_ = std::move(*rest);
    }
    if (const auto lifted = lift_correlation(right_, outer_, ids_); lifted && can_join(*lifted)) {
      return is_unit_relation(lifted->plan) ? compute_in_place(*lifted) : join_lifted(*lifted);
    }
    return join_through_domain(join_, left_, right_, outer_, ids_);
  }

 private:
  // If `part` only filters and projects the one row of an aggregate, joins that aggregate to the
  // outer input. Returns what is left of `part`, for which the results are outer columns.
  std::optional<Plan> join_scalar_aggregate(const Plan& part) {
    const auto* limit = part.as<plan::Limit>();
    if (part.is<plan::Sort>() || (limit != nullptr && limit->offset == 0 && limit->count != 0U)) {
      return join_scalar_aggregate(part.input());
    }
    if (part.is<plan::Project>() || part.is<plan::Filter>()) {
      const std::optional<Plan> input = join_scalar_aggregate(part.input());
      return input ? std::optional(part.with_inputs({*input})) : std::nullopt;
    }
    const auto* aggregate = part.as<plan::Aggregate>();
    if (aggregate == nullptr || !aggregate->groups.empty()) {
      return std::nullopt;
    }
    if (aggregate->calls.empty()) {
      return Plan();
    }
    plan::Aggregate renamed = *aggregate;
    plan::Project results;
    for (plan::AggregateCall& call : renamed.calls) {
      const Column result = call.column;
      call.column = ids_.make_column(result.type, result.name);
      results.columns.push_back({result, or_empty_result(call, call.column)});
    }
    const auto groups = lift_past_scalar_aggregate(part.with_node(renamed), outer_, ids_);
    if (!groups) {
      return std::nullopt;
    }
    left_ =
        Plan(plan::Join{JoinKind::Left, after_guards(groups->conjuncts)}, {left_, groups->plan});
    for (const plan::AggregateCall& call : renamed.calls) {
      outer_.insert(call.column.id);
    }
    return Plan(std::move(results), {Plan()});
  }

  // The number of leading conditions on the outer row alone. They guard the whole subquery.
  size_t guard_count() const {
    const auto is_guard = [&](const Expr& condition) {
      return !condition.is_volatile() && !uses_any(condition, right_.column_set());
    };
    return std::ranges::find_if_not(join_.conditions, is_guard) - join_.conditions.begin();
  }

  std::vector<Expr> after_guards(std::span<const Expr> conjuncts) const {
    std::vector<Expr> all = join_.conditions;
    all.resize(guard_count());
    all.insert(all.end(), conjuncts.begin(), conjuncts.end());
    return all;
  }

  // A join computes its keys for all inner rows, and does not share values among its conditions.
  bool can_join(const LiftedSubquery& lifted) const {
    ColumnSet used = referenced_columns(join_.conditions);
    used.insert(referenced_columns(join_.membership));
    return std::ranges::all_of(lifted.computed, [&](const auto& entry) {
      const auto& [column, value] = entry;
      return !used.contains(column) ||
             (!value.is_volatile() &&
              (!value.can_fail() || lifted.conjuncts.empty() || is_unit_relation(lifted.plan)));
    });
  }

  plan::Join merge_into_join(const LiftedSubquery& lifted) const {
    plan::Join join = join_;
    join.conditions = after_guards(lifted.conjuncts);
    for (const Expr& condition : std::span(join_.conditions).subspan(guard_count())) {
      join.conditions.push_back(substitute(condition, lifted.computed));
    }
    for (Expr& member : join.membership) {
      member = substitute(member, lifted.computed);
    }
    return join;
  }

  std::vector<Assignment> computed_columns(const LiftedSubquery& lifted,
                                           const ExprRewriter& pad) const {
    std::vector<Assignment> columns;
    for (const Column& column : right_.columns()) {
      if (const auto found = lifted.computed.find(column.id); found != lifted.computed.end()) {
        columns.push_back({column, pad(found->second)});
      }
    }
    return columns;
  }

  // A subquery with no table has one row or none, and needs no join.
  Plan compute_in_place(const LiftedSubquery& lifted) {
    const plan::Join join = merge_into_join(lifted);
    if (join.kind == JoinKind::Inner || join.kind == JoinKind::LeftSemi) {
      return make_extension(make_filter(left_, join.conditions),
                            computed_columns(lifted, std::identity()));
    }
    Plan input = left_;
    Expr matches = make_and(join.conditions);
    if (matches.is_volatile()) {
      const Column once = ids_.make_column(TypeId::Boolean, "matches");
      input = make_extension(input, {{once, std::exchange(matches, once.reference())}});
    }
    if (outputs_pairs(join.kind)) {
      const auto pad = [&](const Expr& value) { return when(matches, value); };
      return make_extension(input, computed_columns(lifted, pad));
    }
    const Expr mark = when(matches, make_and(join.membership), make_boolean(false));
    return has_mark(join.kind) ? make_extension(input, {{*join.mark, mark}})
                               : make_filter(input, {make_not(mark)});
  }

  Plan join_lifted(const LiftedSubquery& lifted) {
    plan::Join join = merge_into_join(lifted);
    join.conditions = tie_to_guards(join.conditions, outer_);
    if (!outputs_pairs(join.kind) || lifted.computed.empty()) {
      return Plan(std::move(join), {left_, lifted.plan});
    }
    const Column matched = ids_.make_column(TypeId::Boolean, "matched");
    Plan inner = lifted.plan;
    std::vector<Assignment> columns = computed_columns(lifted, [&](const Expr& value) {
      if (join.kind == JoinKind::Inner ||
          (!value.can_fail() && is_null_for_nulls(value, lifted.plan.column_set()))) {
        return value;
      }
      inner = make_extension(lifted.plan, {{matched, make_boolean(true)}});
      return when(matched.reference(), value);
    });
    return make_extension(Plan(std::move(join), {left_, inner}), std::move(columns));
  }

  plan::Join join_;
  Plan left_;
  Plan right_;
  // The columns of `left_` that `right_` uses.
  ColumnSet outer_;
  IdAllocator& ids_;
};

}  // namespace

Plan decorrelate(const Plan& plan, RuleContext& context) {
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    if (!node.is<plan::DependentJoin>()) {
      return node;
    }
    const Plan joined = Decorrelator(node, context.ids).run();
    return joined.column_set() == node.column_set() ? joined
                                                    : make_selection(joined, node.columns());
  });
}

}  // namespace trawl
