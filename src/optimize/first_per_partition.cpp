// Spares a window that keeps only each partition's first rows from sorting all the others, as in
// "the latest event of each user".
//
//   Filter n = 1                              Filter n = 1
//     Window n := row_number()                  Window n := row_number() ..
//         partition by u order by t DESC   =>     SemiJoin on u = k AND coalesce(t >= m, TRUE)
//       events                                      events
//                                                   Aggregate m := max(t) by k := u
//                                                     events
//
// A row whose first key is worse than another's in its partition ranks below first, wherever NULLs
// go. Does not fire if the window computes anything else, if its input is more than a table's
// filtered rows, or unless the statistics show that partitions are large.

#include <algorithm>

#include "optimize/estimate/estimator.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/plain_scan.h"

namespace trawl {
namespace {

constexpr double least_rows = 10'000;
constexpr double least_partition_size = 8;

bool keeps_only_first(const Expr& conjunct, ColumnId rank) {
  const bool is_strict = is_comparison(conjunct, CompareOp::Less);
  if (!is_strict && !is_comparison(conjunct, CompareOp::Equal) &&
      !is_comparison(conjunct, CompareOp::LessEqual)) {
    return false;
  }
  const Value* bound = conjunct.argument(1).literal();
  return as_column(conjunct.argument(0)) == rank && bound != nullptr && !bound->is_null() &&
         bound->as_integer() == (is_strict ? 2 : 1);
}

bool only_ranks(const plan::Window& window) {
  using enum plan::Ranking;
  return window.calls.size() == 1 && window.aggregates.empty() && window.picks.empty() &&
         (window.calls[0].function == RowNumber || window.calls[0].function == Rank ||
          window.calls[0].function == DenseRank);
}

bool is_simple_key(const Expr& key) {
  return is_harmless(key) && key.has_columns() && !key.type().is_nested();
}

Plan keep_best_rows(const Plan& input, const plan::Window& window, IdAllocator& ids) {
  const Plan copy = copy_with_new_ids(input, ids);
  Substitution in_copy;
  for (size_t i = 0; i < input.columns().size(); ++i) {
    in_copy.emplace(input.columns()[i].id, copy.columns()[i].reference());
  }
  plan::Aggregate bests;
  plan::Join join{.kind = JoinKind::LeftSemi};
  for (const Expr& key : window.partition) {
    const Column column = ids.make_column(key.type(), "key");
    bests.groups.push_back({column, substitute(key, in_copy)});
    join.conditions.push_back(make_compare(CompareOp::NotDistinct, key, column.reference()));
  }
  const SortKey& order = window.order.front();
  const bool ascends = order.direction == SortDirection::Ascending;
  const Column best = ids.make_column(order.value.type(), "best");
  bests.calls.push_back(
      {best, find_aggregate_function(ascends ? "min" : "max"), {substitute(order.value, in_copy)}});
  const CompareOp as_good = ascends ? CompareOp::LessEqual : CompareOp::GreaterEqual;
  join.conditions.push_back(
      make_coalesce({make_compare(as_good, order.value, best.reference()), make_boolean(true)}));
  return Plan(std::move(join), {input, Plan(std::move(bests), {copy})});
}

bool has_extremes(const Expr& value) {
  const Signature signature =
      resolve_call(*find_aggregate_function("max"), describe_arguments({&value, 1}));
  return signature.arguments.front() == value.type() && signature.result == value.type();
}

}  // namespace

Plan first_per_partition(const Plan& plan, RuleContext& context) {
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    const auto* filter = node.as<plan::Filter>();
    const auto* window = filter != nullptr ? node.input().as<plan::Window>() : nullptr;
    if (window == nullptr || !only_ranks(*window) || window->partition.empty() ||
        window->order.empty() || !std::ranges::all_of(window->partition, is_simple_key) ||
        !is_simple_key(window->order.front().value) || !has_extremes(window->order.front().value) ||
        std::ranges::none_of(filter->conjuncts, [&](const Expr& conjunct) {
          return keeps_only_first(conjunct, window->calls[0].column.id);
        })) {
      return node;
    }
    const Plan& input = node.input().input();
    if (!is_plain_scan(input)) {
      return node;
    }
    Estimator estimator(plan);
    const double rows = estimator.rows(input);
    if (rows < least_rows ||
        estimator.groups(input, window->partition) * least_partition_size > rows) {
      return node;
    }
    return node.with_inputs(
        {node.input().with_inputs({keep_best_rows(input, *window, context.ids)})});
  });
}

}  // namespace trawl
