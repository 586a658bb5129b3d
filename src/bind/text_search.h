// Binds score() and snippet(), which refer to their block's text predicates.
//
// A score is a column of the block's input, computed above FROM and the predicates:
//
//   Project  score = bm25(body, statistics, query)
//     DependentJoin Single
//       FROM and WHERE
//       Aggregate  statistics = bm25_statistics(body', query)
//         Scan     body'
//
// The second scan has none of the query's filters. A query that is a column makes the aggregate a
// correlated subquery like any other.

#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

bool is_text_search_function(std::string_view name);
Expr bind_text_search_function(ExprBinder& binder, const syntax::Call& call, size_t offset);

// Gives the block's input the score's column, by the predicates among the block's conditions.
void define_score(StatementState& state, Block& block, Score& score);

// Puts WHERE on the block's input, with the scores that it uses below the conjuncts that use them.
void apply_where(ExprBinder& binder, std::vector<Expr> conjuncts);

// If `sort_keys` rank by a score or a distance: the row addresses that order their ties, that of
// the searched table first. The block's input then has them.
std::vector<Expr> search_tie_breakers(const StatementState& state, Block& block,
                                      std::span<const Expr> sort_keys);

}  // namespace trawl::binding
