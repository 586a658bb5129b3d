// Finds the nearest rows for many query vectors in one pass, without making all pairs.
//
//   DependentJoin                          DependentJoin
//     q                                      q
//     Limit 10                               Limit 10
//       Sort t.v <-> q.v            =>         Sort d
//         Filter t.x > q.x                       NearestJoin 10  d := t.v <-> q.v  on: t.x > q.x
//           t                                      one row
//                                                  t
//
// Decorrelation then puts q in the place of the one row. The same is done for a cross join under
// the sort, which is what a query vector from a subquery becomes. The sort and the limit stay, to
// break ties.
//
// Does not fire where an equality ties t to q, for a hash join makes fewer pairs.

#include <algorithm>

#include "optimize/estimate/estimator.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"
#include "plan/vector_measure.h"

namespace trawl {
namespace {

constexpr uint64_t most_neighbors = 100'000;

// Projections and filters over `base`, as one of each.
struct Chain {
  Plan base;
  std::vector<Expr> conjuncts;
  Substitution definitions;
};

// Empty if an expression may not be moved or copied.
std::optional<Chain> flatten(const Plan& plan) {
  const auto* project = plan.as<plan::Project>();
  const auto* filter = plan.as<plan::Filter>();
  if (project == nullptr && filter == nullptr) {
    return Chain{plan};
  }
  std::optional<Chain> chain = flatten(plan.input());
  if (!chain) {
    return std::nullopt;
  }
  bool can_move = true;
  const Plan resolved = map_expressions(plan, [&](const Expr& value) {
    const Expr result = substitute(value, chain->definitions);
    can_move &= !result.is_volatile() && (result.is_same(value) || is_small(result));
    return result;
  });
  if (project != nullptr) {
    chain->definitions = definitions_of(resolved.as<plan::Project>()->columns);
  } else {
    std::ranges::copy(resolved.as<plan::Filter>()->conjuncts, std::back_inserter(chain->conjuncts));
  }
  return can_move ? chain : std::nullopt;
}

struct Sides {
  Plan queries;
  Plan candidates;
};

bool is_cross_join(const Plan& plan) {
  const plan::Join* join = join_of(plan);
  return join != nullptr && join->conditions.empty() &&
         (join->kind == JoinKind::Inner || join->kind == JoinKind::Single) &&
         !free_columns(plan.input(1)).intersects(plan.input(0).column_set());
}

bool is_estimable(const Plan& plan) {
  return !plan.is<plan::DependentJoin>() && !plan.is<plan::SharedScan>() &&
         std::ranges::all_of(plan.inputs(), is_estimable);
}

std::optional<Sides> find_sides(const Plan& base, const Expr& distance, Estimator& estimator) {
  if (searched_argument(distance, base.column_set())) {
    const bool is_correlated = !uses_only(distance, base.column_set());
    return is_correlated ? std::optional(Sides{Plan(), base}) : std::nullopt;
  }
  if (!is_cross_join(base) || !uses_only(distance, base.column_set()) ||
      !searched_argument(distance, base.input(0).column_set())) {
    return std::nullopt;
  }
  const Plan& left = base.input(0);
  const Plan& right = base.input(1);
  if (join_of(base)->kind == JoinKind::Single) {
    return Sides{Plan(*join_of(base), {Plan(), right}), left};
  }
  // A side that cannot be estimated yet is more likely the queries.
  const auto rows = [&](const Plan& side) {
    return is_estimable(side) && free_columns(side).empty() ? estimator.rows(side) : 1;
  };
  return rows(left) < rows(right) ? Sides{left, right} : Sides{right, left};
}

bool is_join_key(const Expr& conjunct, const ColumnSet& candidates) {
  return is_equality(conjunct) && searched_argument(conjunct, candidates) &&
         !uses_only(conjunct, candidates);
}

// Whether a pair passes only if all nearer ones do, so that it may be tested after the cut.
bool is_radius(const Expr& conjunct, const SortKey& key, const ColumnSet& candidates) {
  const auto is_less = [&](size_t lesser, CompareOp strict, CompareOp loose) {
    return (is_comparison(conjunct, strict) || is_comparison(conjunct, loose)) &&
           conjunct.argument(lesser) == key.value &&
           !uses_any(conjunct.argument(1 - lesser), candidates);
  };
  return key.direction == SortDirection::Ascending && key.nulls == NullOrder::Last &&
         (is_less(0, CompareOp::Less, CompareOp::LessEqual) ||
          is_less(1, CompareOp::Greater, CompareOp::GreaterEqual));
}

// `plan` is a Sort, of which the first `count` rows are needed.
Plan with_nearest_join(const Plan& plan, uint64_t count, Estimator& estimator, IdAllocator& ids) {
  plan::Sort sort = *plan.as<plan::Sort>();
  const std::optional<Chain> chain = flatten(plan.input());
  if (!chain) {
    return plan;
  }
  SortKey key = sort.keys[0];
  key.value = substitute(key.value, chain->definitions);
  const std::optional<Sides> sides =
      measure_of(key) ? find_sides(chain->base, key.value, estimator) : std::nullopt;
  if (!sides) {
    return plan;
  }
  const Column distance = ids.make_column(TypeId::Float64, "distance");
  const auto reuse = [&](const Expr& value) {
    return rewrite_bottom_up(
        value, [&](const Expr& part) { return part == key.value ? distance.reference() : part; });
  };
  const ColumnSet& candidates = sides->candidates.column_set();
  plan::NearestJoin join{{distance, key.value}, key.direction, key.nulls, count};
  std::vector<Expr> before;
  std::vector<Expr> after;
  std::vector<Expr> of_queries;
  for (const Expr& conjunct : flatten_conjuncts(chain->conjuncts)) {
    if (is_join_key(conjunct, candidates)) {
      return plan;
    }
    if (is_radius(conjunct, key, candidates)) {
      after.push_back(reuse(conjunct));
    } else if (uses_only(conjunct, candidates) &&
               (join.conditions.empty() || !conjunct.can_fail())) {
      before.push_back(conjunct);
    } else if (!uses_any(conjunct, candidates) && !conjunct.can_fail()) {
      of_queries.push_back(conjunct);
    } else {
      join.conditions.push_back(conjunct);
    }
  }
  plan::Project project{{pass_on(distance)}};
  for (const Column& column : plan.columns()) {
    project.columns.push_back({column, reuse(substitute(column.reference(), chain->definitions))});
  }
  sort.keys[0].value = distance.reference();
  const Plan pairs(std::move(join), {make_filter(sides->queries, std::move(of_queries)),
                                     push_filters(sides->candidates, std::move(before))});
  const Plan rows(std::move(project), {make_filter(pairs, std::move(after))});
  return make_selection(Plan(std::move(sort), {rows}), plan.columns());
}

Plan below_limit(const Plan& plan, uint64_t count, Estimator& estimator, IdAllocator& ids) {
  if (plan.is<plan::Project>()) {
    return map_inputs(plan,
                      [&](const Plan& input) { return below_limit(input, count, estimator, ids); });
  }
  return plan.is<plan::Sort>() ? with_nearest_join(plan, count, estimator, ids) : plan;
}

}  // namespace

Plan nearest_join(const Plan& plan, RuleContext& context) {
  Estimator estimator(plan);
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    const auto* limit = node.as<plan::Limit>();
    if (limit == nullptr || !limit->count || *limit->count == 0 || *limit->count > most_neighbors ||
        limit->offset > most_neighbors) {
      return node;
    }
    return map_inputs(node, [&](const Plan& input) {
      return below_limit(input, *limit->count + limit->offset, estimator, context.ids);
    });
  });
}

}  // namespace trawl
