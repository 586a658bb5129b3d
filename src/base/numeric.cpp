#include "base/numeric.h"

#include <bit>
#include <cmath>

namespace trawl {

float half_to_float(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16U;
  const uint32_t shifted = (bits & 0x7FFFU) << 13U;
  if ((bits & 0x7C00U) == 0x7C00U) {
    return std::bit_cast<float>(sign | shifted | 0x7F800000U);
  }
  // The multiplication corrects the exponent's bias, for subnormal values too.
  return std::bit_cast<float>(sign | shifted) * 0x1p112F;
}

uint16_t float_to_half(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16U) & 0x8000U;
  const float magnitude = std::fabs(value);
  uint32_t bits = 0;
  if (std::isnan(value)) {
    bits = 0x7E00U;
  } else if (magnitude >= 65520.0F) {
    bits = 0x7C00U;
  } else if (magnitude < 0x1p-14F) {
    bits = static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  } else {
    const uint32_t rebiased = std::bit_cast<uint32_t>(magnitude) - (112U << 23U);
    bits = (rebiased + 0xFFFU + ((rebiased >> 13U) & 1U)) >> 13U;
  }
  return static_cast<uint16_t>(sign | bits);
}

}  // namespace trawl
