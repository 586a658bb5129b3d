#include "optimize/decorrelate/lift.h"

#include <algorithm>

#include "optimize/aggregate_calls.h"
#include "optimize/decorrelate/correlation.h"
#include "optimize/decorrelate/limit_as_window.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

using Lifted = std::optional<LiftedSubquery>;

bool node_can_fail(const Plan& plan) {
  bool can_fail = false;
  for_each_expression(plan, [&](const Expr& expression) { can_fail |= expression.can_fail(); });
  return can_fail;
}

// Whether `plan` holds a cross product with some of `columns` on each side.
bool crosses(const Plan& plan, const ColumnSet& columns) {
  const auto* join = plan.as<plan::Join>();
  const auto has_some = [&](const Plan& input) { return input.column_set().intersects(columns); };
  if (join != nullptr && join->kind == JoinKind::Inner && join->conditions.empty() &&
      std::ranges::all_of(plan.inputs(), has_some)) {
    return true;
  }
  return std::ranges::any_of(plan.inputs(),
                             [&](const Plan& input) { return crosses(input, columns); });
}

class Lifter {
 public:
  Lifter(const ColumnSet& outer, IdAllocator& ids) : outer_(outer), ids_(ids) {}

  Lifted lift(const Plan& plan) {
    if (!is_correlated(plan, outer_)) {
      return LiftedSubquery{plan};
    }
    if (const auto* filter = plan.as<plan::Filter>()) {
      return past_filter(plan, *filter);
    }
    if (const auto* project = plan.as<plan::Project>()) {
      return past_project(plan, *project);
    }
    if (const auto* join = plan.as<plan::Join>()) {
      return past_join(plan, *join);
    }
    if (const auto* aggregate = plan.as<plan::Aggregate>()) {
      return aggregate->groups.empty() ? std::nullopt : past_aggregate(plan, *aggregate);
    }
    if (const auto* window = plan.as<plan::Window>()) {
      return past_window(plan, *window);
    }
    if (plan.is<plan::Limit>() || plan.is<plan::TopK>()) {
      return lift(limit_as_window(plan, ids_));
    }
    if (plan.is<plan::Sort>()) {
      return lift(plan.input());
    }
    if (plan.is<plan::With>() && !is_correlated(plan.input(0), outer_)) {
      Lifted body = lift(plan.input(1));
      if (body) {
        body->plan = plan.with_inputs({plan.input(0), body->plan});
      }
      return body;
    }
    return std::nullopt;
  }

  Lifted past_aggregate(const Plan& plan, plan::Aggregate aggregate) {
    Lifted input = lift_from_under(plan);
    if (!input || !std::ranges::all_of(aggregate.calls, never_raises)) {
      return std::nullopt;
    }
    const bool lifted = replace_keys(input->conjuncts, [&](const Expr& key) {
      const auto found = std::ranges::find(aggregate.groups, key, &Assignment::value);
      if (found != aggregate.groups.end()) {
        return found->column.reference();
      }
      aggregate.groups.push_back({ids_.make_column(key.type(), name_of(key, input->plan)), key});
      return aggregate.groups.back().column.reference();
    });
    input->plan = Plan(std::move(aggregate), {input->plan});
    return lifted ? input : std::nullopt;
  }

 private:
  static std::string name_of(const Expr& key, const Plan& input) {
    const auto found = std::ranges::find(input.columns(), as_column(key), &Column::id);
    return found != input.columns().end() ? found->name : "key";
  }

  Lifted past_filter(const Plan& plan, const plan::Filter& filter) {
    Lifted input = lift(plan.input());
    if (!input || input->computes_volatile()) {
      return std::nullopt;
    }
    std::vector<Expr> conjuncts;
    for (const Expr& conjunct : filter.conjuncts) {
      conjuncts.push_back(substitute(conjunct, input->computed));
    }
    filter_rows(*input, conjuncts);
    // Tables that only the outer row links must be joined through its values.
    return crosses(input->plan, referenced_columns(input->conjuncts)) ? std::nullopt : input;
  }

  // Applies the conjuncts that need no outer row, and lifts the others.
  void filter_rows(LiftedSubquery& rows, std::span<const Expr> conjuncts) const {
    std::vector<Expr> local;
    for (const Expr& conjunct : flatten_conjuncts(conjuncts)) {
      const bool guarded = conjunct.can_fail() && !rows.conjuncts.empty();
      (guarded || uses_any(conjunct, outer_) ? rows.conjuncts : local).push_back(conjunct);
    }
    rows.plan = make_filter(rows.plan, std::move(local));
  }

  Lifted past_project(const Plan& plan, plan::Project project) {
    Lifted input = lift(plan.input());
    if (!input || input->computes_volatile()) {
      return std::nullopt;
    }
    if (input->computed.empty() && !node_is_correlated(plan, outer_) && !node_can_fail(plan)) {
      const ColumnSet needed = referenced_columns(input->conjuncts);
      for (const Column& column : input->plan.columns()) {
        if (needed.contains(column.id) && !plan.column_set().contains(column.id)) {
          project.columns.push_back(pass_on(column));
        }
      }
      input->plan = Plan(std::move(project), {input->plan});
      return input;
    }
    for (Assignment& assignment : project.columns) {
      const Expr written = assignment.value;
      assignment.value = substitute(written, input->computed);
      if (!is_small(assignment.value) && !assignment.value.is_same(written)) {
        return std::nullopt;
      }
    }
    input->computed = definitions_of(project.columns);
    return input;
  }

  Lifted past_join(const Plan& plan, plan::Join join) {
    Lifted left = lift(plan.input(0));
    Lifted right = left ? lift(plan.input(1)) : std::nullopt;
    if (!right || !left->computed.empty() || !right->computed.empty()) {
      return std::nullopt;
    }
    const auto can_lift_from = [&](const LiftedSubquery& input, JoinSide side) {
      return input.conjuncts.empty() ||
             (outputs_side(join.kind, side) && !pads_side(join.kind, side));
    };
    if (!can_lift_from(*left, JoinSide::Left) || !can_lift_from(*right, JoinSide::Right)) {
      return std::nullopt;
    }
    LiftedSubquery joined{.conjuncts = left->conjuncts};
    joined.conjuncts.insert(joined.conjuncts.end(), right->conjuncts.begin(),
                            right->conjuncts.end());
    if (join.kind == JoinKind::Single || (node_can_fail(plan) && !joined.conjuncts.empty())) {
      return std::nullopt;
    }
    if (join.kind == JoinKind::Inner) {
      const std::vector<Expr> conditions = std::exchange(join.conditions, {});
      filter_rows(joined, conditions);
      if (const auto* local = joined.plan.as<plan::Filter>()) {
        join.conditions = local->conjuncts;
      }
    } else if (node_is_correlated(plan, outer_)) {
      return std::nullopt;
    }
    joined.plan = Plan(std::move(join), {left->plan, right->plan});
    return joined;
  }

  Lifted past_window(const Plan& plan, plan::Window window) {
    Lifted input = lift_from_under(plan);
    const auto has_arguments = [](const plan::WindowCall& call) { return !call.arguments.empty(); };
    const auto is_nth = [](const plan::WindowPick& pick) {
      return pick.function == plan::Pick::Nth;
    };
    if (!input || std::ranges::any_of(window.calls, has_arguments) ||
        std::ranges::any_of(window.picks, is_nth) ||
        !std::ranges::all_of(window.aggregates, never_raises, &plan::WindowAggregate::call)) {
      return std::nullopt;
    }
    const bool lifted = replace_keys(input->conjuncts, [&](const Expr& key) {
      window.partition.push_back(key);
      return key;
    });
    input->plan = Plan(std::move(window), {input->plan});
    return lifted ? input : std::nullopt;
  }

  // Lifts from the input of a node that has to stay where it is.
  Lifted lift_from_under(const Plan& plan) {
    if (node_is_correlated(plan, outer_) || node_can_fail(plan)) {
      return std::nullopt;
    }
    Lifted input = lift(plan.input());
    return input && input->computed.empty() ? input : std::nullopt;
  }

  // Replaces the inner operand of each `inner = outer`. False if a conjunct uses an inner column
  // in any other way, and so would split a group.
  bool replace_keys(std::vector<Expr>& conjuncts, const ExprRewriter& replace) const {
    for (Expr& conjunct : conjuncts) {
      if (conjunct.is_volatile()) {
        return false;
      }
      if (uses_only(conjunct, outer_)) {
        continue;
      }
      if (!is_equality(conjunct)) {
        return false;
      }
      std::vector<Expr> operands = conjunct.arguments();
      const size_t inner = uses_any(operands[0], outer_) ? 1 : 0;
      if (uses_any(operands[inner], outer_) || !uses_only(operands[1 - inner], outer_) ||
          operands[inner].can_fail()) {
        return false;
      }
      operands[inner] = replace(operands[inner]);
      conjunct = conjunct.with_arguments(std::move(operands));
    }
    return true;
  }

  const ColumnSet& outer_;
  IdAllocator& ids_;
};

}  // namespace

bool LiftedSubquery::computes_volatile() const {
  return std::ranges::any_of(computed,
                             [](const auto& entry) { return entry.second.is_volatile(); });
}

std::optional<LiftedSubquery> lift_correlation(const Plan& subquery, const ColumnSet& outer,
                                               IdAllocator& ids) {
  return Lifter(outer, ids).lift(subquery);
}

std::optional<LiftedSubquery> lift_past_scalar_aggregate(const Plan& aggregate,
                                                         const ColumnSet& outer, IdAllocator& ids) {
  if (!is_correlated(aggregate, outer)) {
    return LiftedSubquery{aggregate};
  }
  return Lifter(outer, ids).past_aggregate(aggregate, *aggregate.as<plan::Aggregate>());
}

}  // namespace trawl
