// Copies a comparison with a constant across a join's equality, so that both scans can use it.
//
//   InnerJoin on a.k = b.k                 InnerJoin on a.k = b.k
//     Scan a  filter: a.k < 10      =>       Scan a  filter: a.k < 10
//     Scan b                                 Scan b  filter: b.k < 10
//
// Does not copy into a side whose unmatched rows are kept, or across the membership test of
// NOT IN, where a NULL on the right matters.

#include <algorithm>

#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

// `column op constant` or `column IN (..)`. Equal values pass or fail these together.
bool is_constant_test(const Expr& conjunct) {
  const bool compares = conjunct.is<expr::Compare>() && conjunct.argument(1).literal() != nullptr &&
                        !is_comparison(conjunct, CompareOp::Distinct) &&
                        !is_comparison(conjunct, CompareOp::NotDistinct);
  return (compares || conjunct.is<expr::InList>()) && as_column(conjunct.argument(0));
}

// Gathers the tests that a column of a plan passes wherever it is not NULL, restated for `subject`.
class KnownTests {
 public:
  KnownTests(Expr subject, std::vector<Expr>& tests)
      : subject_(std::move(subject)), tests_(tests) {}

  // `equals` are columns with the value in question.
  void gather(const Plan& plan, ColumnSet equals) {
    if (!equals.intersects(plan.column_set())) {
      return;
    }
    if (const auto* scan = plan.as<plan::Scan>()) {
      restate(scan->filters, equals);
    } else if (const auto* filter = plan.as<plan::Filter>()) {
      restate(filter->conjuncts, equals);
      gather(plan.input(), equals);
    } else if (const auto* project = plan.as<plan::Project>()) {
      gather(plan.input(), sources_of(project->columns, equals));
    } else if (const auto* aggregate = plan.as<plan::Aggregate>()) {
      gather(plan.input(), sources_of(aggregate->groups, equals));
    } else if (const auto* join = plan.as<plan::Join>()) {
      if (join->kind == JoinKind::Inner) {
        add_equal_columns(join->conditions, equals);
      }
      gather(plan.input(0), equals);
      gather(plan.input(1), equals);
    } else if (!plan.inputs().empty() && !plan.is<plan::UnionAll>()) {
      gather(plan.inputs().back(), equals);
    }
  }

 private:
  static ColumnSet sources_of(std::span<const Assignment> assignments, const ColumnSet& columns) {
    ColumnSet sources;
    for (const auto& [column, value] : assignments) {
      if (const auto source = as_column(value); source && columns.contains(column.id)) {
        sources.insert(*source);
      }
    }
    return sources;
  }

  static void add_equal_columns(std::span<const Expr> conditions, ColumnSet& equals) {
    for (const Expr& condition : conditions) {
      const auto pair = as_column_equality(condition);
      if (pair && (equals.contains(pair->first) || equals.contains(pair->second))) {
        equals.insert(pair->first);
        equals.insert(pair->second);
      }
    }
  }

  void restate(std::span<const Expr> conjuncts, const ColumnSet& equals) {
    for (const Expr& conjunct : conjuncts) {
      if (is_constant_test(conjunct) && uses_only(conjunct, equals)) {
        std::vector<Expr> arguments = conjunct.arguments();
        arguments[0] = subject_;
        add_conjunct(tests_, conjunct.with_arguments(std::move(arguments)));
      }
    }
  }

  Expr subject_;
  std::vector<Expr>& tests_;
};

Plan filtered_side(const Plan& plan, const plan::Join& join, JoinSide side) {
  const Plan& target = input_on(plan, side);
  if (preserves_unmatched(join.kind, side)) {
    return target;
  }
  std::vector<Expr> tests;
  for (const Expr& condition : join.conditions) {
    const auto pair = as_column_equality(condition);
    if (!pair || !is_comparison(condition, CompareOp::Equal)) {
      continue;
    }
    const bool first_is_here = target.column_set().contains(pair->first);
    const Expr& subject = condition.argument(first_is_here ? 0 : 1);
    if (uses_only(subject, target.column_set())) {
      const ColumnSet other({first_is_here ? pair->second : pair->first});
      KnownTests(subject, tests).gather(input_on(plan, opposite(side)), other);
    }
  }
  return push_filters(target, std::move(tests));
}

}  // namespace

Plan transitive_filters(const Plan& plan, RuleContext& context) {
  Plan result = plan;
  if (const auto* join = plan.as<plan::Join>()) {
    result = plan.with_inputs(
        {filtered_side(plan, *join, JoinSide::Left), filtered_side(plan, *join, JoinSide::Right)});
  }
  return map_inputs(result, [&](const Plan& input) { return transitive_filters(input, context); });
}

}  // namespace trawl
