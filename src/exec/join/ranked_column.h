// Replaces a build column's values by their places in sorted order, so that searching for an
// inequality works on small integers whatever the type.

#pragma once

#include <span>

#include "base/query_context.h"
#include "column/compare.h"
#include "column/vector.h"

namespace trawl::join {

class RankedColumn {
 public:
  // Ranks `rows` of the flat `column`, which are not NULL. The type is not nested.
  RankedColumn(const Vector& column, Rows rows, const QueryContext& context);

  // The number of ranked rows with a smaller value.
  Row rank(Row row) const { return ranks_[row]; }

  // For each of the flat `values`, the least rank of the rows that are not less than it, or (for
  // LessEqual and Greater) that are greater. So `row op value` holds for just the ranks below that
  // if `op` is < or <=, and for just the others if it is > or >=.
  void find_boundaries(CompareOp op, const Vector& values, Row* boundaries) const;

 private:
  Vector sorted_;
  Array<Row> ranks_;
};

}  // namespace trawl::join
