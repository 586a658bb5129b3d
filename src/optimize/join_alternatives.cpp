#include "optimize/join_alternatives.h"

#include <algorithm>

#include "optimize/patterns.h"
#include "optimize/simplify_logic.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

// Each alternative costs an index, and a lookup for each probe row. These bound their number where
// it comes from multiplying ORs out, and where some have no equality to hash.
constexpr size_t max_product = 16;
constexpr size_t max_alternatives_without_keys = 64;
// An expression with several CASEs has a branch for each combination of theirs.
constexpr int max_case_splits = 256;

using Conjunction = std::vector<Expr>;
// One of these is true wherever some condition is. There are none if it is never true.
using Alternatives = std::vector<Conjunction>;

Alternatives anything() {
  return {Conjunction()};
}

Alternatives product(const Alternatives& firsts, const Alternatives& seconds) {
  Alternatives all;
  for (const Conjunction& first : firsts) {
    for (const Conjunction& second : seconds) {
      Conjunction& both = all.emplace_back(first);
      for (const Expr& conjunct : second) {
        add_conjunct(both, conjunct);
      }
    }
  }
  return all;
}

Alternatives sum(const std::vector<Alternatives>& disjuncts) {
  Alternatives all;
  for (const Alternatives& disjunct : disjuncts) {
    for (const Conjunction& alternative : disjunct) {
      if (alternative.empty()) {
        return anything();
      }
      if (std::ranges::find(all, alternative) == all.end()) {
        all.push_back(alternative);
      }
    }
  }
  return all;
}

bool can_fail(const Alternatives& alternatives) {
  return std::ranges::any_of(alternatives, [](const Conjunction& alternative) {
    return std::ranges::any_of(alternative, &Expr::can_fail);
  });
}

bool is_null_literal(const Expr& value) {
  if (value.is<expr::Cast>()) {
    return is_null_literal(value.argument(0));
  }
  return value.literal() != nullptr && value.literal()->is_null();
}

bool is_call(const Expr& expression, std::string_view name) {
  const auto* call = expression.as<expr::Call>();
  return call != nullptr && call->function->name == name;
}

// `p` for `p IS TRUE`, and an OR for `x = ANY([y, z])`; else the condition itself.
Expr spell_out(const Expr& condition) {
  if (is_equality(condition) && condition.argument(1) == make_boolean(true)) {
    return condition.argument(0);
  }
  if (!is_call(condition, "equals_any") || !is_call(condition.argument(1), "list_value")) {
    return condition;
  }
  std::vector<Expr> equalities;
  for (const Expr& element : condition.argument(1).arguments()) {
    equalities.push_back(make_compare(CompareOp::Equal, condition.argument(0), element));
  }
  return make_or(std::move(equalities));
}

// What an expression is equal to where all of `guards` are true.
struct Branch {
  std::vector<Expr> guards;
  Expr value;
};

// Of a CASE or a COALESCE. Empty for anything else.
std::vector<Branch> branches_of(const Expr& choice) {
  if (!choice.is<expr::Case>() && !choice.is<expr::Coalesce>()) {
    return {};
  }
  const std::vector<Expr>& arguments = choice.arguments();
  std::vector<Branch> branches;
  std::vector<Expr> passed_over;
  for (size_t i = 0; i + 1 < arguments.size(); ++i) {
    if (choice.is<expr::Coalesce>()) {
      branches.push_back({passed_over, arguments[i]});
      branches.back().guards.push_back(make_is_not_null(arguments[i]));
      passed_over.push_back(make_is_null(arguments[i]));
    } else if (i % 2 == 0) {
      branches.push_back({passed_over, arguments[i + 1]});
      branches.back().guards.push_back(arguments[i]);
      passed_over.push_back(make_compare(CompareOp::Distinct, arguments[i], make_boolean(true)));
    }
  }
  branches.push_back({std::move(passed_over), arguments.back()});
  return branches;
}

class Finder {
 public:
  Finder(const ColumnSet& left, const ColumnSet& right) : left_(left), right_(right) {}

  // The conjuncts that a join can use as they are need no place in its alternatives.
  Alternatives of_join(const plan::Join& join) {
    std::vector<Alternatives> factors;
    Conjunction late_filters;
    bool is_keyed = false;
    for (const Expr& condition : flatten_conjuncts(join.conditions)) {
      is_keyed = is_keyed || has_key(condition);
      if (!is_indexable(condition)) {
        factors.push_back(implied_by(condition));
      } else if (condition.can_fail() && !uses_both_sides(condition)) {
        late_filters.push_back(condition);
      }
    }
    for (const Expr& member : flatten_conjuncts(join.membership)) {
      is_keyed = is_keyed || has_key(member);
      if (!is_indexable(member)) {
        factors.push_back(implied_by(not_false(member)));
      }
    }
    if (is_keyed) {
      std::erase_if(factors, [&](const Alternatives& factor) { return !has_key(factor); });
    }
    Alternatives all = multiply_out(factors);
    if (can_fail(all)) {
      // The join tests these on pairs only, which is too late for them to guard a key.
      all = product({late_filters}, all);
    }
    const bool are_all_keyed = std::ranges::all_of(
        all, [&](const Conjunction& alternative) { return has_key(alternative); });
    const bool are_too_many = !are_all_keyed && all.size() > max_alternatives_without_keys;
    return are_too_many || all == anything() ? Alternatives() : all;
  }

  bool has_key(const Expr& condition) const {
    return is_equality(condition) && as_join_comparison(condition, left_, right_);
  }

  template <class Part>
  bool has_key(const std::vector<Part>& parts) const {
    return std::ranges::any_of(parts, [&](const Part& part) { return has_key(part); });
  }

 private:
  bool uses_both_sides(const Expr& expression) const {
    return !uses_only(expression, left_) && !uses_only(expression, right_);
  }

  bool is_indexable(const Expr& condition) const {
    return !condition.is_volatile() &&
           (!uses_both_sides(condition) || as_join_comparison(condition, left_, right_));
  }

  // A condition that is true wherever `test` is true or unknown.
  Expr not_false(const Expr& test) const {
    if (!uses_both_sides(test)) {
      return make_compare(CompareOp::Distinct, test, make_boolean(false));
    }
    if (test.is<expr::And>() || test.is<expr::Or>()) {
      return map_arguments(test, [&](const Expr& argument) { return not_false(argument); });
    }
    if (test.is<expr::Compare>() && !test.argument(0).type().is_nested()) {
      return make_or({test, make_is_null(test.argument(0)), make_is_null(test.argument(1))});
    }
    return make_boolean(true);
  }

  Alternatives implied_by(const Expr& condition) {
    if (is_never_true(condition) || (is_comparison(condition, CompareOp::Equal) &&
                                     std::ranges::any_of(condition.arguments(), is_null_literal))) {
      return {};
    }
    if (is_true(condition)) {
      return anything();
    }
    if (condition.is<expr::And>()) {
      return multiply_out(implied_by_each(condition.arguments()));
    }
    if (is_indexable(condition)) {
      return {Conjunction{condition}};
    }
    if (condition.is<expr::Or>()) {
      return sum(implied_by_each(condition.arguments()));
    }
    if (is_comparison(condition, CompareOp::Distinct) &&
        condition.argument(1) == make_boolean(true)) {
      return implied_by(not_false(simplify_not(condition.argument(0))));
    }
    if (const Expr plain = spell_out(condition); !plain.is_same(condition)) {
      return implied_by(plain);
    }
    std::vector<Alternatives> cases;
    std::vector<Branch> branches = split(condition);
    for (Branch& branch : branches) {
      if (branches.size() > max_product) {
        branch.guards.clear();  // so that the branches with one result share an index
      }
      branch.guards.push_back(branch.value);
      cases.push_back(multiply_out(implied_by_each(branch.guards)));
    }
    return cases.empty() ? anything() : sum(cases);
  }

  std::vector<Alternatives> implied_by_each(std::span<const Expr> conditions) {
    std::vector<Alternatives> each;
    for (const Expr& condition : conditions) {
      each.push_back(implied_by(condition));
    }
    return each;
  }

  // Beside a key, an OR without one adds more work than it saves, and is left aside. Not so if the
  // key can fail: a row for which it does is paired with every row that the other factors let by.
  Alternatives multiply_out(const std::vector<Alternatives>& factors) const {
    const bool needs_key = has_key(factors) && std::ranges::none_of(factors, can_fail);
    Alternatives all = anything();
    for (const Alternatives& factor : factors) {
      const bool fits = all.size() == 1 || all.size() * factor.size() <= max_product;
      if (factor.size() <= 1 || (fits && (!needs_key || has_key(factor)))) {
        all = product(all, factor);
      }
    }
    return all;
  }

  // `expression` for each branch of its first CASE or COALESCE that uses both sides.
  std::vector<Branch> split(const Expr& expression) {
    if (splits_left_ == 0 || !uses_both_sides(expression)) {
      return {};
    }
    if (std::vector<Branch> branches = branches_of(expression); !branches.empty()) {
      --splits_left_;
      return branches;
    }
    for (size_t i = 0; i < expression.arguments().size(); ++i) {
      std::vector<Branch> branches = split(expression.argument(i));
      for (Branch& branch : branches) {
        std::vector<Expr> arguments = expression.arguments();
        arguments[i] = branch.value;
        branch.value = expression.with_arguments(std::move(arguments));
      }
      if (!branches.empty()) {
        return branches;
      }
    }
    return {};
  }

  const ColumnSet& left_;
  const ColumnSet& right_;
  int splits_left_ = max_case_splits;
};

}  // namespace

std::vector<Expr> find_alternatives(const plan::Join& join, const ColumnSet& left,
                                    const ColumnSet& right) {
  std::vector<Expr> alternatives;
  for (Conjunction& conjunction : Finder(left, right).of_join(join)) {
    alternatives.push_back(make_and(std::move(conjunction)));
  }
  return alternatives;
}

bool implies_keys(const Expr& condition, const ColumnSet& left, const ColumnSet& right) {
  Finder finder(left, right);
  return finder.has_key(finder.of_join(plan::Join{.conditions = {condition}}));
}

}  // namespace trawl
