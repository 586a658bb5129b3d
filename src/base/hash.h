// Hashes for tables in memory. Every bit is usable. They are not stable across releases.

#pragma once

#include <cstdint>
#include <string_view>

#include "base/numeric.h"

namespace trawl {

inline uint64_t fold_multiply(uint64_t a, uint64_t b) {
  const UInt128 product = static_cast<UInt128>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
}

inline uint64_t hash_word(uint64_t word) {
  return fold_multiply(word ^ 0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15);
}

inline uint64_t combine_hashes(uint64_t seed, uint64_t hash) {
  return fold_multiply(seed ^ 0x8bb84b93962eacc9, 0xd6e8feb86659fd93) + hash;
}

uint64_t hash_bytes(std::string_view bytes);

}  // namespace trawl
