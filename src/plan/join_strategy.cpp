#include "plan/join_strategy.h"

#include <algorithm>

#include "base/error.h"
#include "expr/rewrite.h"

namespace trawl {
namespace {

bool depends_only_on(const Expr& expression, const ColumnSet& columns) {
  return !expression.is_volatile() && columns.contains_all(referenced_columns(expression));
}

// As as_join_comparison(), but an operand may be constant: `5 IN (SELECT ..)`.
std::optional<JoinComparison> orient(const Expr& condition, const ColumnSet& left,
                                     const ColumnSet& right) {
  const auto* compare = condition.as<expr::Compare>();
  if (compare == nullptr || compare->op == CompareOp::Distinct) {
    return std::nullopt;
  }
  JoinComparison comparison{condition.argument(0), compare->op, condition.argument(1)};
  if (!comparison.is_equality() && comparison.left.type().is_nested()) {
    return std::nullopt;
  }
  if (depends_only_on(comparison.left, left) && depends_only_on(comparison.right, right)) {
    return comparison;
  }
  if (depends_only_on(comparison.left, right) && depends_only_on(comparison.right, left)) {
    return JoinComparison{comparison.right, mirror(comparison.op), comparison.left};
  }
  return std::nullopt;
}

std::vector<Expr> flatten_conjuncts(const std::vector<Expr>& conditions) {
  std::vector<Expr> conjuncts;
  for (const Expr& condition : conditions) {
    std::ranges::move(split_conjuncts(condition), std::back_inserter(conjuncts));
  }
  return conjuncts;
}

class StrategyChooser {
 public:
  StrategyChooser(const ColumnSet& left, const ColumnSet& right) : left_(left), right_(right) {}

  JoinStrategy choose(const plan::Join& join) && {
    const std::vector<Expr> conditions = flatten_conjuncts(join.conditions);
    const std::vector<Expr> membership = flatten_conjuncts(join.membership);
    for (const Expr& condition : conditions) {
      add_condition(condition);
    }
    for (const Expr& member : membership) {
      add_member(member);
    }
    add_alternatives(join.alternatives);
    strategy_.algorithm = algorithm();
    return std::move(strategy_);
  }

 private:
  void add_condition(const Expr& condition) {
    if (const auto comparison = as_join_comparison(condition, left_, right_)) {
      promote_guards(*comparison);
      (comparison->is_equality() ? strategy_.keys : strategy_.inequalities).push_back(*comparison);
    } else if (!condition.can_fail() && depends_only_on(condition, left_)) {
      strategy_.left_filters.push_back(condition);
    } else if (!condition.can_fail() && depends_only_on(condition, right_)) {
      strategy_.right_filters.push_back(condition);
    } else {
      strategy_.residual.push_back(condition);
    }
  }

  void add_member(const Expr& member) {
    const auto comparison = orient(member, left_, right_);
    if (!comparison || strategy_.members.size() == JoinStrategy::max_members) {
      strategy_.residual_members.push_back(member);
      return;
    }
    promote_guards(*comparison);
    // What is never unknown may as well be a condition.
    const bool two_valued = comparison->op == CompareOp::NotDistinct;
    (two_valued ? strategy_.keys : strategy_.members).push_back(*comparison);
  }

  // A condition on one input that can fail waits in the residual, where it sees fewer rows, unless
  // an operand written after it can fail too and may rely on it.
  void promote_guards(const JoinComparison& comparison) {
    const auto promote = [&](const ColumnSet& columns, std::vector<Expr>& filters) {
      const auto is_guard = [&](const Expr& condition) {
        return depends_only_on(condition, columns);
      };
      std::ranges::copy_if(strategy_.residual, std::back_inserter(filters), is_guard);
      std::erase_if(strategy_.residual, is_guard);
    };
    if (comparison.left.can_fail()) {
      promote(left_, strategy_.left_filters);
    }
    if (comparison.right.can_fail()) {
      promote(right_, strategy_.right_filters);
    }
  }

  void add_alternatives(const std::vector<Expr>& alternatives) {
    for (const Expr& alternative : alternatives) {
      std::optional<std::vector<JoinComparison>> comparisons = as_comparisons(alternative);
      if (!comparisons) {
        strategy_.alternatives.clear();
        return;
      }
      strategy_.alternatives.push_back(std::move(*comparisons));
    }
    std::erase_if(strategy_.residual, [&](const Expr& condition) {
      return !condition.can_fail() && split_disjuncts(condition) == alternatives;
    });
  }

  // The tests of one input become a key that is true or NULL, and is constant in the other input.
  std::optional<std::vector<JoinComparison>> as_comparisons(const Expr& alternative) const {
    std::vector<JoinComparison> comparisons;
    std::vector<Expr> left_tests;
    std::vector<Expr> right_tests;
    for (const Expr& conjunct : split_conjuncts(alternative)) {
      if (const auto comparison = as_join_comparison(conjunct, left_, right_)) {
        comparisons.push_back(*comparison);
      } else if (depends_only_on(conjunct, left_)) {
        left_tests.push_back(conjunct);
      } else if (depends_only_on(conjunct, right_)) {
        right_tests.push_back(conjunct);
      } else {
        return std::nullopt;
      }
    }
    const Expr yes = make_boolean(true);
    const Expr null = make_literal(Value::null(TypeId::Boolean));
    if (!left_tests.empty()) {
      comparisons.push_back({make_or({make_and(left_tests), null}), CompareOp::Equal, yes});
    }
    if (!right_tests.empty()) {
      comparisons.push_back({yes, CompareOp::Equal, make_or({make_and(right_tests), null})});
    }
    return comparisons;
  }

  JoinAlgorithm algorithm() const {
    const auto has_equality = [](const std::vector<JoinComparison>& comparisons) {
      return std::ranges::any_of(comparisons, &JoinComparison::is_equality);
    };
    const bool has_alternatives = !strategy_.alternatives.empty();
    if (!strategy_.keys.empty() || has_equality(strategy_.members) ||
        (has_alternatives && std::ranges::all_of(strategy_.alternatives, has_equality))) {
      return JoinAlgorithm::Hash;
    }
    if (has_alternatives || !strategy_.inequalities.empty() || !strategy_.members.empty()) {
      return JoinAlgorithm::Range;
    }
    return JoinAlgorithm::NestedLoop;
  }

  const ColumnSet& left_;
  const ColumnSet& right_;
  JoinStrategy strategy_;
};

}  // namespace

std::optional<JoinComparison> as_join_comparison(const Expr& condition, const ColumnSet& left,
                                                 const ColumnSet& right) {
  auto comparison = orient(condition, left, right);
  if (comparison && comparison->left.has_columns() && comparison->right.has_columns()) {
    return comparison;
  }
  return std::nullopt;
}

std::string_view to_string(JoinAlgorithm algorithm) {
  switch (algorithm) {
    case JoinAlgorithm::Hash:
      return "Hash";
    case JoinAlgorithm::Range:
      return "Range";
    case JoinAlgorithm::NestedLoop:
      return "NestedLoop";
  }
  unreachable();
}

JoinStrategy choose_join_strategy(const plan::Join& join, const ColumnSet& left,
                                  const ColumnSet& right) {
  return StrategyChooser(left, right).choose(join);
}

}  // namespace trawl
