// Parquet stores nothing for a NULL, and a vector has a slot for it. These move the first `count`
// values of an Array's memory up to the slots where `validity` is 1, and fill the others.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trawl::pq {

void spread_codes(uint32_t* codes, size_t count, std::span<const uint8_t> validity,
                  uint32_t filler);

// Fills with zeros. `width` is the size of a physical type.
void spread_values(std::byte* values, size_t width, size_t count,
                   std::span<const uint8_t> validity);

}  // namespace trawl::pq
