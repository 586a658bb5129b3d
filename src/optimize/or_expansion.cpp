// Finds an OR of equalities that every match of a join satisfies, so that the join runs with a hash
// table for each of them. The condition stays as it is, and the join's kind and sides do not
// matter.
//
//   a.x = b.x OR (a.y = b.y AND a.z > 0)           =>   a.x = b.x  |  a.y = b.y
//   b.k = CASE WHEN b.f THEN a.x ELSE a.y END      =>   b.k = a.x  |  b.k = a.y
//
// Does not fire for `a.x = b.x OR a.y > 0`, whose second branch holds no equality of the sides.

#include <algorithm>
#include <optional>

#include "optimize/rules.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

// Conjunctions of equalities, one of which is true wherever some condition is. Empty for a
// condition that is never true, and unset where nothing is known.
using Alternatives = std::optional<std::vector<Expr>>;

// The expressions, one of which gives a CASE or a COALESCE its value. Empty for anything else.
std::vector<Expr> branches_of(const Expr& value) {
  if (value.is<expr::Coalesce>()) {
    return value.arguments();
  }
  std::vector<Expr> branches;
  if (value.is<expr::Case>()) {
    for (size_t i = 1; i < value.arguments().size(); i += 2) {
      branches.push_back(value.argument(i));
    }
    branches.push_back(value.arguments().back());
  } else if (value.is<expr::Cast>()) {
    for (const Expr& branch : branches_of(value.argument(0))) {
      branches.push_back(value.with_arguments({branch}));
    }
  }
  return branches;
}

bool is_null_literal(const Expr& value) {
  if (value.is<expr::Cast>()) {
    return is_null_literal(value.argument(0));
  }
  return value.literal() != nullptr && value.literal()->is_null();
}

class Expander {
 public:
  explicit Expander(const Plan& join)
      : left_(join.input(0).column_set()), right_(join.input(1).column_set()) {}

  bool is_key(const Expr& condition) const {
    const auto comparison = as_join_comparison(condition, left_, right_);
    return comparison && comparison->is_equality();
  }

  // Of the conjuncts that imply any, the one that implies the fewest.
  Alternatives implied_by_all(std::span<const Expr> conjuncts) const {
    Alternatives fewest;
    for (const Expr& conjunct : conjuncts) {
      Alternatives implied = implied_by(conjunct);
      if (implied && (!fewest || implied->size() < fewest->size())) {
        fewest = std::move(implied);
      }
    }
    return fewest;
  }

 private:
  Alternatives implied_by(const Expr& condition) const {
    std::vector<Expr> keys = split_conjuncts(condition);
    std::erase_if(keys, [&](const Expr& conjunct) { return !is_key(conjunct); });
    if (!keys.empty()) {
      return std::vector{make_and(std::move(keys))};
    }
    if (is_null_literal(condition) || condition == make_boolean(false)) {
      return std::vector<Expr>();
    }
    if (condition.is<expr::And>()) {
      return implied_by_all(condition.arguments());
    }
    if (condition.is<expr::Compare>()) {
      return implied_by_comparison(condition);
    }
    return implied_by_any(condition.is<expr::Or>() ? condition.arguments()
                                                   : branches_of(condition));
  }

  Alternatives implied_by_comparison(const Expr& comparison) const {
    const CompareOp op = comparison.as<expr::Compare>()->op;
    if (op != CompareOp::Equal && op != CompareOp::NotDistinct) {
      return std::nullopt;
    }
    if (op == CompareOp::Equal && std::ranges::any_of(comparison.arguments(), is_null_literal)) {
      return std::vector<Expr>();
    }
    for (size_t operand = 0; operand < 2; ++operand) {
      const ColumnSet columns = referenced_columns(comparison.argument(operand));
      if (columns.intersects(left_) && columns.intersects(right_)) {
        std::vector<Expr> cases = branches_of(comparison.argument(operand));
        for (Expr& branch : cases) {
          branch = make_compare(op, comparison.argument(1 - operand), branch);
        }
        return implied_by_any(cases);
      }
    }
    return std::nullopt;
  }

  Alternatives implied_by_any(std::span<const Expr> disjuncts) const {
    if (disjuncts.empty()) {
      return std::nullopt;
    }
    std::vector<Expr> all;
    for (const Expr& disjunct : disjuncts) {
      const Alternatives implied = implied_by(disjunct);
      if (!implied) {
        return std::nullopt;
      }
      for (const Expr& alternative : *implied) {
        if (std::ranges::find(all, alternative) == all.end()) {
          all.push_back(alternative);
        }
      }
    }
    return all;
  }

  const ColumnSet& left_;
  const ColumnSet& right_;
};

Plan expand(const Plan& plan) {
  const auto* join = plan.as<plan::Join>();
  if (join == nullptr) {
    return plan;
  }
  const Expander expander(plan);
  std::vector<Expr> others = split_conjuncts(make_and(join->conditions));
  std::erase_if(others, [&](const Expr& condition) { return expander.is_key(condition); });
  Alternatives alternatives = expander.implied_by_all(others);
  if (!alternatives) {
    return plan;
  }
  plan::Join expanded = *join;
  expanded.alternatives = std::move(*alternatives);
  return plan.with_node(std::move(expanded));
}

}  // namespace

Plan or_expansion(const Plan& plan, RuleContext& /*context*/) {
  return rewrite_bottom_up(plan, expand);
}

}  // namespace trawl
