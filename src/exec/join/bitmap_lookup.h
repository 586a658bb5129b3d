// Tests integers against a bitmap, with SIMD gathers where the processor has them.

#pragma once

#include <cstdint>
#include <span>

#include "exec/join/integer_span.h"

namespace trawl::join {

// Sets mask[i] to bit `values[i] - span.min` of `words`, or to 0 outside the span. The span has
// fewer than 2^31 values of the type, and the bit just past it exists and is clear.
void test_bitmap(std::span<const int32_t> values, IntegerSpan span, const uint32_t* words,
                 uint8_t* mask);
void test_bitmap(std::span<const int64_t> values, IntegerSpan span, const uint32_t* words,
                 uint8_t* mask);

}  // namespace trawl::join
