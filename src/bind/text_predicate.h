// Binds the text predicates and the functions that build their queries. Every predicate becomes
// `@@@`, with a query that also says what its columns are called, weigh, and are analyzed by.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

bool is_text_match(const syntax::Operator& operation);
Expr bind_text_match(ExprBinder& binder, const syntax::Operator& operation);

// Those that take named arguments, matching_elements() and analyzer_of(). Empty for any other
// function.
std::optional<Expr> bind_query_builder(ExprBinder& binder, const syntax::Call& call);

struct NamedParameter {
  std::string_view name;
  // Empty if it must be given.
  std::optional<Value> fallback;
};

// For each parameter the argument, or null if it has a fallback and was left out.
std::vector<const syntax::Expr*> place_arguments(const syntax::Call& call,
                                                 std::span<const NamedParameter> parameters);

}  // namespace trawl::binding
