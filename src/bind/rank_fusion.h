// Binds rrf(), the reciprocal-rank fusion of several searches of a block's rows.
//
// Each arm ranks a copy of the block's input, as a search of its own would, and so uses its index:
//
//   Project  rrf = 1 / (60 + rank 1) + 1 / (60 + rank 2)
//     Join Left  on the row addresses
//       FROM and WHERE
//       Aggregate  rank 1, rank 2  by the addresses
//         UnionAll
//           Window row_number / Limit depth / Sort score DESC / Filter body @@@ q / a copy
//           Window row_number / Limit depth / Sort v <=> q / another copy
//
// Rows that have no addresses, or may differ between copies, are ranked in place by windows.

#pragma once

#include <optional>

#include "bind/expr_binder.h"

namespace trawl::binding {

Expr bind_rank_fusion(ExprBinder& binder, const syntax::Call& call, size_t offset);

// Only the first `count` rows of a block's input by `order` matter.
struct NeededRows {
  std::vector<SortKey> order;
  uint64_t count = 0;
};

// Gives the block's input the columns of its fusions.
void define_fusions(StatementState& state, Block& block, const std::optional<NeededRows>& needed);

}  // namespace trawl::binding
