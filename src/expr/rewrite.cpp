#include "expr/rewrite.h"

#include <utility>

namespace trawl {
namespace {

template <class Connective>
void split(const Expr& expression, bool neutral, std::vector<Expr>& parts) {
  const Value* value = expression.literal();
  if (expression.is<Connective>()) {
    for (const Expr& argument : expression.arguments()) {
      split<Connective>(argument, neutral, parts);
    }
  } else if (value == nullptr || *value != Value::boolean(neutral)) {
    parts.push_back(expression);
  }
}

}  // namespace

Expr map_arguments(const Expr& expression, const ExprRewriter& rewrite) {
  const std::vector<Expr>& original = expression.arguments();
  // Empty until one has changed.
  std::vector<Expr> arguments;
  for (size_t i = 0; i < original.size(); ++i) {
    if (Expr argument = rewrite(original[i]); !argument.is_same(original[i])) {
      if (arguments.empty()) {
        arguments = original;
      }
      arguments[i] = std::move(argument);
    }
  }
  return arguments.empty() ? expression : expression.with_arguments(std::move(arguments));
}

Expr rewrite_bottom_up(const Expr& expression, const ExprRewriter& rewrite) {
  return rewrite(map_arguments(
      expression, [&](const Expr& argument) { return rewrite_bottom_up(argument, rewrite); }));
}

Expr substitute(const Expr& expression, const Substitution& substitution) {
  if (const auto* column = expression.as<expr::ColumnRef>()) {
    const auto found = substitution.find(column->id);
    return found != substitution.end() ? found->second : expression;
  }
  if (!expression.has_columns()) {
    return expression;
  }
  return map_arguments(expression,
                       [&](const Expr& argument) { return substitute(argument, substitution); });
}

std::vector<Expr> split_conjuncts(const Expr& expression) {
  std::vector<Expr> parts;
  split<expr::And>(expression, true, parts);
  return parts;
}

std::vector<Expr> split_disjuncts(const Expr& expression) {
  std::vector<Expr> parts;
  split<expr::Or>(expression, false, parts);
  return parts;
}

}  // namespace trawl
