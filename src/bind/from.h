// Binds the FROM clause.

#pragma once

#include <span>

#include "bind/scope.h"
#include "bind/statement_state.h"

namespace trawl::binding {

struct BoundFrom {
  Plan plan;
  Names names;
  // It may refer to the columns of items to its left.
  bool lateral = false;
};

// Where a FROM item stands.
struct FromContext {
  StatementState& state;
  Block& block;
  // What is around the block.
  const Scope* outer;
  // The same, and the items to the left: what LATERAL and a function's arguments see.
  const Scope* left;
};

// join.cpp
BoundFrom bind_from(StatementState& state, Block& block, std::span<const syntax::FromItemPtr> items,
                    const Scope* outer);
// Cross joins each item with all that is left of it.
BoundFrom bind_beside(const FromContext& context, BoundFrom all,
                      std::span<const syntax::FromItemPtr> items);
Plan join_on(const FromContext& context, JoinKind kind, const BoundFrom& left,
             const BoundFrom& right, const syntax::Expr& on);
BoundFrom bind_join(const FromContext& context, const syntax::Join& join);
// The same, with these in place of the join's own items.
BoundFrom join_bound(const FromContext& context, const syntax::Join& join, BoundFrom left,
                     BoundFrom right);

// table.cpp
BoundFrom bind_from_item(const FromContext& context, const syntax::FromItem& item);

}  // namespace trawl::binding
