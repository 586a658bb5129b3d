// Restates what a join's conditions imply as an OR of conjunctions, each of which an index can
// serve. A conjunct compares a value of one input with one of the other, or tests one input alone.
// What fits neither is left out, so a match satisfies some alternative, but not the reverse.

#pragma once

#include <vector>

#include "expr/column_set.h"
#include "plan/nodes.h"

namespace trawl {

// For Join::alternatives. Empty if there are none, or if the join is better off without them.
// `left` and `right` are the inputs' columns.
std::vector<Expr> find_alternatives(const plan::Join& join, const ColumnSet& left,
                                    const ColumnSet& right);

// Whether a join on `condition` alone has alternatives, and hashes an equality for some of them.
bool implies_keys(const Expr& condition, const ColumnSet& left, const ColumnSet& right);

}  // namespace trawl
