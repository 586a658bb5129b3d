// GROUP BY. The clauses that follow it are first bound over the block's input, with a column for
// each aggregate. Then each part of them that equals a group key becomes that key's column, and an
// input column that is left over is the user's error.

#pragma once

#include <vector>

#include "bind/grouping_sets.h"

namespace trawl::binding {

struct GroupKeys {
  // Each once.
  std::vector<Expr> keys;
  // A SELECT has at least one, which may be empty.
  std::vector<GroupingSet> sets;
  // Keys that are columns made for the purpose, with what grouping() calls them: under ROLLUP,
  // CUBE and GROUPING SETS, constants and values that are a key more than once.
  std::vector<Assignment> stand_ins;
  // For each value that is a key more than once, the key that it means outside grouping().
  std::vector<Assignment> first_copies;
};

// The block's outputs are bound already.
GroupKeys bind_group_keys(ExprBinder& binder, const syntax::Select& select);
Expr bind_grouping_call(ExprBinder& binder, const syntax::Call& call, size_t offset);

struct Grouping {
  Plan plan;
  // From an expression over the block's input to one over `plan`. It refers to the block.
  ExprRewriter rewrite;
};

Grouping group(StatementState& state, Block& block, const GroupKeys& keys);

}  // namespace trawl::binding
