// Numbers of up to 31 bits, packed in one of two ways.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/buffer.h"
#include "index/sections.h"

namespace trawl::indexing {

inline constexpr uint32_t block_entries = 128;

inline size_t packed_size(size_t count, unsigned bits) {
  return ((count * bits) + 7) / 8;
}

// The bits that the greatest needs.
unsigned bits_for(std::span<const uint32_t> values);

// One after another, lowest bit first, so that any can be read by itself.
void pack_in_order(std::span<const uint32_t> values, unsigned bits, Array<std::byte>& out);

// Reads up to seven bytes past the value.
inline uint32_t unpack_one(const std::byte* packed, size_t index, unsigned bits) {
  const size_t bit = index * bits;
  uint64_t word = 0;
  std::memcpy(&word, packed + (bit / 8), sizeof(word));
  return static_cast<uint32_t>(word >> (bit % 8)) & ((1U << bits) - 1);
}

// A whole block, dealt out to four lanes of 32-bit words, so that SIMD unpacks four at a time.
void pack_in_lanes(const uint32_t* values, unsigned bits, Array<std::byte>& out);

// The values are gaps: each entry is the one before, plus 1, plus its gap.
void unpack_entries_in_lanes(const std::byte* packed, unsigned bits, uint32_t previous,
                             uint32_t* entries);

// Seven bits to a byte, lowest first.
void put_varint(uint64_t value, Array<std::byte>& out);

// Both take from the front of `rest`, and throw data_corrupted if it is too short.
inline std::span<const std::byte> take_bytes(std::span<const std::byte>& rest, uint64_t size) {
  require_sound(size <= rest.size());
  return std::exchange(rest, rest.subspan(size)).first(size);
}

inline uint64_t take_varint(std::span<const std::byte>& rest) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<uint64_t>(take_bytes(rest, 1)[0]);
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80 || shift >= 63) {
      return value;
    }
  }
}

}  // namespace trawl::indexing
