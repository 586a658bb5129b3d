// The calls that the binder makes for a text search, taken apart. No other file of the planner
// knows their names or the order of their arguments.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "plan/nodes.h"

namespace trawl::indexing {

bool is_text_predicate(const Expr& expression);
// Its first arguments, which are what it searches.
std::span<const Expr> texts_of(const Expr& predicate);
// Whether its other arguments can be computed once, before any row is read.
bool has_fixed_query(const Expr& predicate);

void for_each_text_predicate(const Expr& value, const std::function<void(const Expr&)>& visit);

// The score of `predicate`, or 0 for a row that does not match it.
struct ScoreCall {
  Expr predicate;
  // For each of its texts.
  std::vector<Expr> statistics;
};

std::optional<ScoreCall> as_score_call(const Expr& expression);

// If `call` gathers the statistics that `predicate` needs for its text of that number: the
// documents that it reads.
std::optional<Expr> documents_of(const plan::AggregateCall& call, const Expr& predicate,
                                 size_t text);

}  // namespace trawl::indexing
