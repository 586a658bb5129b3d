// Binds the text predicates `@@@` and `&&&`, and score().
//
// WHERE is in the plan before any later clause is bound. So a call in the select list finds the
// block's predicates in Block::conditions and its plan in Block::input, which it may replace.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

bool is_text_match(const syntax::Operator& operation);
Expr bind_text_match(ExprBinder& binder, const syntax::Operator& operation);

bool is_text_search_function(std::string_view name);
Expr bind_text_search_function(ExprBinder& binder, const syntax::Call& call);

}  // namespace trawl::binding
