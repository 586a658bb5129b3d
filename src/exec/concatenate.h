#pragma once

#include <vector>

#include "base/query_context.h"
#include "column/vector.h"

namespace trawl {

// The rows of one or more flat batches as one, copied in parallel and charged to the query.
// Strings stay where they are. Throws if there are more rows than a Row can number.
Batch concatenate(std::vector<Batch> batches, const QueryContext& context);

}  // namespace trawl
