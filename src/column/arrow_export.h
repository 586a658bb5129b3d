// Batches as Arrow arrays, in the layouts of export_schema(). Values that have Arrow's layout
// already are shared, not copied.

#pragma once

#include <cstddef>

#include "column/vector.h"
#include "trawl/arrow_abi.h"

namespace trawl {

// Fills `out` with a struct array of the batch's first rows and returns their number: all of them,
// unless their strings or lists would overflow 32-bit offsets. The caller releases `out`.
[[nodiscard]] size_t export_batch(const Batch& batch, ArrowArray* out);

}  // namespace trawl
