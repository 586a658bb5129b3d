// GROUP BY. The clauses that follow it are first bound over the block's input, with a column for
// each aggregate. Then each part of them that equals a group key becomes that key's column, and an
// input column that is left over is the user's error.

#pragma once

#include <vector>

#include "bind/expr_binder.h"

namespace trawl::binding {

// The block's outputs are bound already.
std::vector<Expr> bind_group_keys(ExprBinder& binder, const syntax::Select& select);

struct Grouping {
  Plan plan;
  // From an expression over the block's input to one over `plan`. It refers to the block.
  ExprRewriter rewrite;
};

Grouping group(StatementState& state, Block& block, const std::vector<Expr>& keys);

}  // namespace trawl::binding
