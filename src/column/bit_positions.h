// For kernels that move eight rows at a time by the pattern of a mask.

#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace trawl {

// For each pattern of eight bits, the positions of those that are set.
alignas(32) inline constexpr auto set_bit_positions = [] {
  std::array<std::array<uint32_t, 8>, 256> table{};
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    unsigned count = 0;
    for (uint32_t bit = 0; bit < 8; ++bit) {
      if (((pattern >> bit) & 1U) != 0) {
        table[pattern][count++] = bit;
      }
    }
  }
  return table;
}();

// The pattern of eight bytes that are 0 or 1.
[[gnu::always_inline]] inline uint64_t pack_eight(const uint8_t* mask) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, mask, sizeof(bytes));
  // The product has the low bit of each byte in its top byte.
  return (bytes * 0x0102040810204080) >> 56U;
}

}  // namespace trawl
