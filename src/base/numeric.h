// Wide integers and the few things that the standard library lacks for them.

#pragma once

#include <array>
#include <cstdint>

namespace trawl {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr std::array<Int128, 39> powers_of_ten = [] {
  std::array<Int128, 39> powers{1};
  for (unsigned i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

template <class T>
constexpr T ceil_divide(T dividend, T divisor) {
  return (dividend + divisor - 1) / divisor;
}

// Rounds towards negative infinity. The divisor is positive.
template <class T>
constexpr T floor_divide(T dividend, T divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

// IEEE 754 binary16. Narrowing rounds to nearest even and overflows to infinity.
float half_to_float(uint16_t bits);
uint16_t float_to_half(float value);

}  // namespace trawl
