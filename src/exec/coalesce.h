#pragma once

#include "base/query_context.h"
#include "exec/stream.h"

namespace trawl {

// Joins runs of very small batches, keeping their order and their shared dictionaries. It pays
// ahead of an operator with a high cost per batch; batches of a fair size pass untouched.
void add_coalescing(Stream& stream, const QueryContext& context);

}  // namespace trawl
