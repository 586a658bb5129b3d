// The cheap way to decorrelate: move all that mentions the outer query to the top of the subquery,
// where it becomes part of an ordinary join.
//
//   Aggregate max(t.y) by t.g            conjuncts: k = o.k
//     Filter t.k = o.k            =>     Aggregate max(t.y) by t.g, k := t.k
//       t                                  t
//
// The plan that is left computes rows for all outer values, also those that no outer row has. So
// nothing is lifted past an expression or an aggregate that can fail; nor is `t.k < o.k` lifted
// past an aggregate, as it picks no single group.

#pragma once

#include <optional>

#include "plan/plan.h"

namespace trawl {

// The subquery, as a projection over a filter over a plan.
struct LiftedSubquery {
  // Has no outer column.
  Plan plan;
  std::vector<Expr> conjuncts;
  // The subquery's columns that `plan` does not output.
  Substitution computed;

  bool computes_volatile() const;
};

std::optional<LiftedSubquery> lift_correlation(const Plan& subquery, const ColumnSet& outer,
                                               IdAllocator& ids);

// For an Aggregate with no groups. The row that it gives for no input is lost: the caller must
// make up for it.
std::optional<LiftedSubquery> lift_past_scalar_aggregate(const Plan& aggregate,
                                                         const ColumnSet& outer, IdAllocator& ids);

}  // namespace trawl
