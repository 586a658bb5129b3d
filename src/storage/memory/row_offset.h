// The hidden column `_row_offset`: a row's position in its table, which orders a search's ties.

#pragma once

#include <cstddef>
#include <cstdint>

#include "column/vector.h"

namespace trawl {

// The column comes last.
Schema with_row_offset(Schema schema);

Vector row_offsets(uint64_t first, size_t count);

}  // namespace trawl
