#include "exec/join/bitmap_lookup.h"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/join/bitmap_lookup.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::join::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Small enough for the stack and the first-level cache.
constexpr size_t block_size = 512;

void read_bits(const uint32_t* bits, size_t count, const uint32_t* words, uint8_t* mask) {
  const hn::ScalableTag<uint32_t> unsigned_lanes;
  const hn::RebindToSigned<decltype(unsigned_lanes)> signed_lanes;
  const hn::Rebind<uint8_t, decltype(unsigned_lanes)> byte_lanes;
  const size_t lanes = hn::Lanes(unsigned_lanes);
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto bit = hn::LoadU(unsigned_lanes, bits + i);
    const auto word =
        hn::GatherIndex(unsigned_lanes, words, hn::BitCast(signed_lanes, hn::ShiftRight<5>(bit)));
    const auto shifted = word >> hn::And(bit, hn::Set(unsigned_lanes, 31));
    hn::StoreU(hn::U8FromU32(hn::And(shifted, hn::Set(unsigned_lanes, 1))), byte_lanes, mask + i);
  }
  for (; i < count; ++i) {
    mask[i] = (words[bits[i] / 32] >> (bits[i] % 32)) & 1U;
  }
}

template <class T>
HWY_INLINE void test_values(std::span<const T> values, IntegerSpan span, const uint32_t* words,
                            uint8_t* mask) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto min = static_cast<Unsigned>(span.min);
  const auto outside = static_cast<Unsigned>(span.size);
  std::array<uint32_t, block_size> bits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (size_t first = 0; first < values.size(); first += block_size) {
    const size_t count = std::min(block_size, values.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const Unsigned offset = static_cast<Unsigned>(values[first + i]) - min;
      bits[i] = static_cast<uint32_t>(offset < outside ? offset : outside);
    }
    read_bits(bits.data(), count, words, mask + first);
  }
}

void test_int32(std::span<const int32_t> values, IntegerSpan span, const uint32_t* words,
                uint8_t* mask) {
  test_values(values, span, words, mask);
}

void test_int64(std::span<const int64_t> values, IntegerSpan span, const uint32_t* words,
                uint8_t* mask) {
  test_values(values, span, words, mask);
}

}  // namespace trawl::join::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl::join {

HWY_EXPORT(test_int32);
HWY_EXPORT(test_int64);

void test_bitmap(std::span<const int32_t> values, IntegerSpan span, const uint32_t* words,
                 uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(test_int32)(values, span, words, mask);
}

void test_bitmap(std::span<const int64_t> values, IntegerSpan span, const uint32_t* words,
                 uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(test_int64)(values, span, words, mask);
}

}  // namespace trawl::join
#endif
