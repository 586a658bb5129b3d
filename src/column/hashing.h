// Hashes of rows. Values that SQL calls equal hash alike, in any encoding, and so do all NULLs.

#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/hash.h"
#include "column/vector.h"

namespace trawl {

inline constexpr uint64_t null_hash = 0xbf58476d1ce4e5b9;

template <class T>
uint64_t hash_value(const T& value) {
  if constexpr (std::is_same_v<T, StringView>) {
    return value.is_inline() ? combine_hashes(value.head(), hash_word(value.tail()))
                             : hash_bytes(value.text());
  } else if constexpr (std::is_same_v<T, Interval>) {
    return hash_value(value.span());
  } else if constexpr (std::is_same_v<T, Int128>) {
    return combine_hashes(static_cast<uint64_t>(static_cast<UInt128>(value) >> 64U),
                          hash_word(static_cast<uint64_t>(value)));
  } else if constexpr (std::is_floating_point_v<T>) {
    // Adding zero turns -0.0 into 0.0.
    return hash_word(value != value ? 1 : std::bit_cast<uint64_t>(double{value} + 0.0));
  } else {
    return hash_word(static_cast<uint64_t>(value));
  }
}

// Writes a hash for each of the `size` rows. With one column it is hash_value() or null_hash.
void hash_rows(std::span<const Vector> columns, size_t size, uint64_t* hashes);

}  // namespace trawl
