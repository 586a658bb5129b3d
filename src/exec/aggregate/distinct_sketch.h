#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/hash.h"

namespace trawl {

// Estimates the number of distinct hashes to about 3% (HyperLogLog).
class DistinctSketch {
 public:
  void add(std::span<const uint64_t> hashes) {
    for (const uint64_t hash : hashes) {
      // Keys that are evenly spaced give hashes that are too, and the estimate needs random ones.
      const uint64_t mixed = hash_word(hash);
      const auto rank = static_cast<uint8_t>(std::countl_zero(mixed | (registers - 1)) + 1);
      uint8_t& highest = ranks_[mixed % registers];
      highest = std::max(highest, rank);
    }
  }

  double estimate() const {
    constexpr double count = registers;
    double sum = 0;
    for (const uint8_t rank : ranks_) {
      sum += std::ldexp(1.0, -rank);
    }
    const double raw = 0.7213 / (1 + (1.079 / count)) * count * count / sum;
    const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
    return raw <= 2.5 * count && empty > 0 ? count * std::log(count / empty) : raw;
  }

 private:
  static constexpr size_t registers = 1024;

  std::array<uint8_t, registers> ranks_{};
};

}  // namespace trawl
