// Taking expressions apart and making changed copies. What does not change stays shared.

#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "expr/expr.h"

namespace trawl {

using ExprRewriter = std::function<Expr(const Expr&)>;

// Applies `rewrite` to the direct arguments.
Expr map_arguments(const Expr& expression, const ExprRewriter& rewrite);

// Applies `rewrite` to every node, arguments first.
Expr rewrite_bottom_up(const Expr& expression, const ExprRewriter& rewrite);

using Substitution = std::unordered_map<ColumnId, Expr>;

// Replaces the columns that `substitution` names.
Expr substitute(const Expr& expression, const Substitution& substitution);

// The arguments of an AND, in order, or else the expression alone. TRUE has none.
std::vector<Expr> split_conjuncts(const Expr& expression);
std::vector<Expr> split_disjuncts(const Expr& expression);

}  // namespace trawl
