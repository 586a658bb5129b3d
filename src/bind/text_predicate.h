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

}  // namespace trawl::binding
