#include "base/numeric.h"

#include <gtest/gtest.h>

#include <cmath>

namespace trawl {
namespace {

TEST(HalfFloats, EveryFiniteValueSurvivesWideningAndNarrowing) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = bits >> 10U;
    const int fraction = bits & 0x3FF;
    const double expected =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(half_to_float(bits), expected);
    ASSERT_EQ(float_to_half(half_to_float(bits)), bits);
    ASSERT_EQ(float_to_half(-half_to_float(bits)), bits | 0x8000U);
  }
}

TEST(HalfFloats, MidpointsRoundToEven) {
  for (uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const float midpoint = (half_to_float(bits) + half_to_float(bits + 1)) / 2;
    ASSERT_EQ(float_to_half(midpoint), bits + (bits % 2));
  }
  EXPECT_EQ(float_to_half(65520), 0x7C00);
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
}

}  // namespace
}  // namespace trawl
