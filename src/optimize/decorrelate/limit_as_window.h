// A LIMIT in a correlated subquery counts the rows of each outer row apart. As a filter on
// row_number() it can do so, by partitioning on the correlation.
//
//   Limit 2 offset 1               Filter n > 1 AND n <= 3
//     Sort x                =>       Window n := row_number() order x
//       input                          input

#pragma once

#include "plan/plan.h"

namespace trawl {

// `plan` is a Limit or a TopK. The result has its columns, and may have more.
Plan limit_as_window(const Plan& plan, IdAllocator& ids);

}  // namespace trawl
