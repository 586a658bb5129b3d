// Binds the text predicates and the functions that build their queries. Every predicate becomes
// `@@@`, with a query that also says what its columns are called, weigh, and are analyzed by.

#pragma once

#include "bind/expr_binder.h"
#include "function/search/query_form.h"

namespace trawl::binding {

// The left side of a text predicate.
struct SearchedColumns {
  std::vector<Expr> texts;
  // Has a Column for each of them.
  QueryForm over{QueryForm::Kind::Over};
};

bool is_text_operator(std::string_view symbol);
SearchedColumns bind_searched_columns(ExprBinder& binder, const syntax::Expr& written);
Expr make_text_match(ExprBinder& binder, std::string_view symbol, SearchedColumns searched,
                     Expr query);

bool is_text_match(const syntax::Operator& operation);
Expr bind_text_match(ExprBinder& binder, const syntax::Operator& operation);

// Those that take named arguments, matching_elements() and analyzer_of(). Empty for any other
// function.
std::optional<Expr> bind_query_builder(ExprBinder& binder, const syntax::Call& call);

}  // namespace trawl::binding
