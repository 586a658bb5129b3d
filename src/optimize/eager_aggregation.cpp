// Aggregates one side of a join by its keys first, when that makes the side much smaller.
//
//   Aggregate count(o.x) by c.id             Aggregate sum(coalesce(n, 0)) by c.id
//     LeftJoin on c.id = o.c                   LeftJoin on c.id = k
//       c                             =>         c
//       o                                        Aggregate n := count(o.x) by k := o.c
//                                                  o
//
// Does not fire for DISTINCT or for calls that can raise, when a group key or a condition other
// than an equality uses the side, or when the join would have dropped most of its rows anyway.

#include <algorithm>

#include "optimize/aggregate_calls.h"
#include "optimize/estimate/estimator.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

constexpr double least_rows = 10'000;
constexpr double least_reduction = 4;
constexpr double least_share_joined = 0.5;

bool can_split(const plan::AggregateCall& call, const ColumnSet& side) {
  const std::string& name = call.function->name;
  return (name == "count" || name == "sum" || name == "min" || name == "max") &&
         call.duplicates == plan::Duplicates::Keep && !call.filter && call.order.empty() &&
         never_raises(call) && std::ranges::all_of(call.arguments, [&](const Expr& argument) {
           // Any other argument might have a value in a padded row.
           return as_column(argument) && uses_only(argument, side);
         });
}

// The call that combines the `partial` results of `call`.
plan::AggregateCall combining_call(const plan::AggregateCall& call, const Column& partial,
                                   IdAllocator& ids) {
  plan::AggregateCall combining{.function = call.function, .arguments = {partial.reference()}};
  if (call.function->name == "count") {
    // A padded row counts for count(*), and not for count(x).
    const Expr padded = make_literal(Value::integer(partial.type, call.arguments.empty() ? 1 : 0));
    combining.function = find_aggregate_function("sum");
    combining.arguments[0] = make_coalesce({partial.reference(), padded});
  }
  const Signature signature =
      resolve_call(*combining.function, describe_arguments(combining.arguments));
  combining.arguments[0] = make_cast(combining.arguments[0], signature.arguments[0]);
  combining.column = ids.make_column(signature.result, call.column.name);
  return combining;
}

class EagerAggregator {
 public:
  EagerAggregator(const Plan& root, IdAllocator& ids) : estimator_(root), ids_(ids) {}

  Plan rewrite(const Plan& plan) {
    const auto* aggregate = plan.as<plan::Aggregate>();
    if (aggregate != nullptr && !aggregate->groups.empty() && plan.input().is<plan::Join>()) {
      for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
        const std::vector<JoinComparison> keys = keys_of(plan.input());
        if (!keys.empty() && is_allowed(*aggregate, plan.input(), side) &&
            pays(plan.input(), keys, side)) {
          return split(*aggregate, plan.input(), keys, side);
        }
      }
    }
    return plan;
  }

 private:
  // Empty unless all conditions are equalities that cannot fail.
  static std::vector<JoinComparison> keys_of(const Plan& join) {
    std::vector<JoinComparison> keys;
    for (const Expr& condition : join.as<plan::Join>()->conditions) {
      const auto key =
          as_join_comparison(condition, join.input(0).column_set(), join.input(1).column_set());
      if (!key || !key->is_equality() || !is_harmless(condition)) {
        return {};
      }
      keys.push_back(*key);
    }
    return keys;
  }

  static bool is_allowed(const plan::Aggregate& aggregate, const Plan& join, JoinSide side) {
    const JoinKind kind = join.as<plan::Join>()->kind;
    const ColumnSet& columns = input_on(join, side).column_set();
    const auto avoids_side = [&](const Assignment& group) {
      return !uses_any(group.value, columns) && !group.value.is_volatile();
    };
    return outputs_pairs(kind) && kind != JoinKind::Single &&
           std::ranges::all_of(aggregate.groups, avoids_side) &&
           std::ranges::all_of(aggregate.calls,
                               [&](const auto& call) { return can_split(call, columns); });
  }

  bool pays(const Plan& join, std::span<const JoinComparison> keys, JoinSide side) {
    const Plan& input = input_on(join, side);
    std::vector<Expr> operands;
    for (const JoinComparison& key : keys) {
      operands.push_back(key.operand(side));
    }
    const double rows = estimator_.rows(input);
    return rows >= least_rows && estimator_.groups(input, operands) * least_reduction <= rows &&
           estimator_.rows(join) >= rows * least_share_joined;
  }

  Plan split(const plan::Aggregate& aggregate, const Plan& joined, std::vector<JoinComparison> keys,
             JoinSide side) {
    plan::Aggregate early;
    const plan::Join& original = *joined.as<plan::Join>();
    plan::Join join{.kind = original.kind, .hints = original.hints};
    for (JoinComparison& key : keys) {
      Expr& operand = side == JoinSide::Left ? key.left : key.right;
      early.groups.push_back({ids_.make_column(operand.type(), "key"), operand});
      operand = early.groups.back().column.reference();
      join.conditions.push_back(key.expression());
    }
    plan::Aggregate late{aggregate.groups};
    std::vector<Assignment> results;
    for (const plan::AggregateCall& call : aggregate.calls) {
      const Column partial = ids_.make_column(call.column.type, "partial_" + call.function->name);
      early.calls.push_back({partial, call.function, call.arguments});
      late.calls.push_back(combining_call(call, partial, ids_));
      results.push_back(
          {call.column, make_cast(late.calls.back().column.reference(), call.column.type)});
    }
    std::vector<Plan> inputs = joined.inputs();
    Plan& reduced = inputs[side == JoinSide::Left ? 0 : 1];
    reduced = Plan(std::move(early), {reduced});
    return make_extension(Plan(std::move(late), {Plan(std::move(join), std::move(inputs))}),
                          std::move(results));
  }

  Estimator estimator_;
  IdAllocator& ids_;
};

}  // namespace

Plan eager_aggregation(const Plan& plan, RuleContext& context) {
  EagerAggregator aggregator(plan, context.ids);
  return rewrite_bottom_up(plan, [&](const Plan& node) { return aggregator.rewrite(node); });
}

}  // namespace trawl
