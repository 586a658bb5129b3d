// The general way to decorrelate, after Neumann and Kemper, "Unnesting Arbitrary Queries". The
// subquery runs once for the domain D, the distinct values of the outer columns that it uses, and
// each of its rows carries the values that it belongs to.
//
//   DependentJoin                   With shared := outer
//     outer                           Join on o.k IS NOT DISTINCT FROM d.k
//     Aggregate max(t.y)     =>         shared
//       Filter t.k < o.k                Aggregate max(t.y) by d.k   (and a row for empty groups)
//         t                               Filter t.k < d.k
//                                           Join D, t               (D := Distinct k of shared)
//
// Query vectors seldom repeat and are slow to compare. So for a nearest join the outer rows are
// numbered instead, and the number alone is the key.

#pragma once

#include "plan/plan.h"

namespace trawl {

// `outer` holds the columns of `left` that `right` uses. No DependentJoin is left in either.
Plan join_through_domain(plan::Join join, const Plan& left, const Plan& right,
                         const ColumnSet& outer, IdAllocator& ids);

}  // namespace trawl
