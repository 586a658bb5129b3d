// Finds the analyzer that a value is searched with: that of the stored columns which it comes from,
// unchanged, through subqueries, views, WITH queries, VALUES and set operations.
//
// The branches of a UNION must agree. One that computes its value has no say.

#pragma once

#include <optional>
#include <string>

#include "bind/expr_binder.h"

namespace trawl::binding {

// Spelled TextOptions. Empty if the value comes from no stored column. Throws if it comes from two
// that cut text into different words; if they differ only in k1 or b, those are the defaults.
std::optional<std::string> find_analyzer(const ExprBinder& binder, const Expr& value);

}  // namespace trawl::binding
