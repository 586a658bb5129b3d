// SIMD loops over dictionary codes. Outputs are an Array's memory: its padding may be written.

#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "column/vector.h"

namespace trawl {

// Writes each i for which verdicts[codes[i]] is 1, and returns their number.
size_t select_by_code(Rows codes, const Array<uint8_t>& verdicts, Row* selected);

Row greatest_code(Rows codes);

}  // namespace trawl
