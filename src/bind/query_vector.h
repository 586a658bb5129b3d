// Leaves the query vector of a distance open in a plan that is to be kept, so that one plan serves
// every vector of a type.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

// The call of `function`, an operator's symbol or a function's name, if it measures between a
// column and a parameter, which may be cast. Empty otherwise, or if the plan is for one execution.
std::optional<Expr> bind_open_distance(ExprBinder& binder, std::string_view function,
                                       const syntax::Expr& left, const syntax::Expr& right);

}  // namespace trawl::binding
