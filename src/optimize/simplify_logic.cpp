#include "optimize/simplify_logic.h"

#include <algorithm>
#include <unordered_set>

#include "optimize/patterns.h"

namespace trawl {
namespace {

bool is_boolean(const Expr& expression, bool wanted) {
  const Value* value = expression.literal();
  return value != nullptr && !value->is_null() && value->as_bool() == wanted;
}

// The operands of an AND (decided by false) or an OR (by true), without those that add nothing.
std::vector<Expr> essential_operands(const std::vector<Expr>& arguments, bool decisive) {
  std::vector<Expr> operands;
  std::unordered_set<Expr, ExprHash> seen;
  for (const Expr& argument : arguments) {
    for (const Expr& operand : decisive ? split_disjuncts(argument) : split_conjuncts(argument)) {
      if (is_boolean(operand, decisive)) {
        return {operand};
      }
      if (!is_boolean(operand, !decisive) &&
          (operand.is_volatile() || seen.insert(operand).second)) {
        operands.push_back(operand);
      }
    }
  }
  return operands;
}

// Removes the conjuncts that all of `disjuncts` have, and returns them.
std::vector<Expr> extract_common(std::vector<Expr>& disjuncts) {
  std::vector<Expr> common;
  const std::vector<Expr> candidates = split_conjuncts(disjuncts[0]);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const bool has_guards = candidates[i].can_fail() && common.size() < i;
    if (!has_guards && std::ranges::all_of(disjuncts, [&](const Expr& disjunct) {
          return contains_conjunct(split_conjuncts(disjunct), candidates[i]);
        })) {
      common.push_back(candidates[i]);
    }
  }
  if (!common.empty()) {
    for (Expr& disjunct : disjuncts) {
      std::vector<Expr> rest = split_conjuncts(disjunct);
      std::erase_if(rest, [&](const Expr& part) { return contains_conjunct(common, part); });
      disjunct = make_and(std::move(rest));
    }
  }
  return common;
}

std::optional<Expr> as_in_list(const std::vector<Expr>& disjuncts) {
  std::vector<Value> values;
  for (const Expr& disjunct : disjuncts) {
    if (const auto* list = disjunct.as<expr::InList>()) {
      values.insert(values.end(), list->values.begin(), list->values.end());
    } else if (is_comparison(disjunct, CompareOp::Equal) && disjunct.argument(1).literal()) {
      values.push_back(*disjunct.argument(1).literal());
    } else {
      return std::nullopt;
    }
    if (disjunct.is_volatile() || disjunct.argument(0) != disjuncts[0].argument(0)) {
      return std::nullopt;
    }
  }
  const Expr& subject = disjuncts[0].argument(0);
  return subject.type().is_nested() ? std::nullopt
                                    : std::optional(make_in_list(subject, std::move(values)));
}

std::optional<Expr> as_null_safe_equality(const Expr& equality, const Expr& both_null) {
  if (!is_comparison(equality, CompareOp::Equal) || equality.is_volatile()) {
    return std::nullopt;
  }
  const Expr& left = equality.argument(0);
  const Expr& right = equality.argument(1);
  if (both_null != make_and({make_is_null(left), make_is_null(right)}) &&
      both_null != make_and({make_is_null(right), make_is_null(left)})) {
    return std::nullopt;
  }
  return make_compare(CompareOp::NotDistinct, left, right);
}

}  // namespace

Expr simplify_and(const std::vector<Expr>& arguments) {
  return make_and(essential_operands(arguments, false));
}

Expr simplify_or(const std::vector<Expr>& arguments) {
  std::vector<Expr> disjuncts = essential_operands(arguments, true);
  if (disjuncts.size() < 2) {
    return make_or(std::move(disjuncts));
  }
  if (std::vector<Expr> common = extract_common(disjuncts); !common.empty()) {
    common.push_back(simplify_or(disjuncts));
    return simplify_and(common);
  }
  const std::optional<Expr> list = as_in_list(disjuncts);
  return list ? *list : make_or(std::move(disjuncts));
}

Expr simplify_not(const Expr& argument) {
  if (const Value* value = argument.literal()) {
    return value->is_null() ? argument : make_boolean(!value->as_bool());
  }
  if (argument.is<expr::Not>()) {
    return argument.argument(0);
  }
  if (const auto* compare = argument.as<expr::Compare>()) {
    return make_compare(negate(compare->op), argument.argument(0), argument.argument(1));
  }
  if (!argument.is<expr::And>() && !argument.is<expr::Or>()) {
    return make_not(argument);
  }
  std::vector<Expr> negated;
  for (const Expr& operand : argument.arguments()) {
    negated.push_back(simplify_not(operand));
  }
  return argument.is<expr::And>() ? simplify_or(negated) : simplify_and(negated);
}

Expr simplify_test(const Expr& predicate) {
  const std::vector<Expr>& arguments = predicate.arguments();
  if (predicate.is<expr::Case>() && arguments.size() == 3 && is_true(arguments[1]) &&
      is_never_true(arguments[2])) {
    return simplify_test(arguments[0]);
  }
  if (predicate.is<expr::Coalesce>() && arguments.size() == 2 && is_never_true(arguments[1])) {
    return simplify_test(arguments[0]);
  }
  if (predicate.is<expr::Or>() && arguments.size() == 2) {
    for (const size_t i : {0U, 1U}) {
      if (const std::optional<Expr> equality =
              as_null_safe_equality(arguments[i], arguments[1 - i])) {
        return *equality;
      }
    }
  }
  return predicate;
}

Expr weaken(const Expr& predicate, const ColumnSet& columns) {
  if (uses_only(predicate, columns) && is_harmless(predicate)) {
    return predicate;
  }
  const bool is_or = predicate.is<expr::Or>();
  if (!is_or && !predicate.is<expr::And>()) {
    return make_boolean(true);
  }
  std::vector<Expr> parts;
  for (const Expr& argument : predicate.arguments()) {
    const Expr part = weaken(argument, columns);
    if (!is_true(part)) {
      add_conjunct(parts, part);
    } else if (is_or) {
      return part;
    }
  }
  return is_or ? make_or(std::move(parts)) : make_and(std::move(parts));
}

}  // namespace trawl
