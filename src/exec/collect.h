#pragma once

#include <vector>

#include "exec/lowering.h"

namespace trawl {

// Drains `stream` into flat batches, in order. They own their strings and elements, are charged
// to the query, and may be larger than the batch size.
std::vector<Batch> collect(Stream stream, Lowering& lowering);

}  // namespace trawl
