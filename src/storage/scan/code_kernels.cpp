#include "storage/scan/code_kernels.h"

#include <algorithm>
#include <array>
#include <bit>

#include "column/bit_positions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/scan/code_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
using Words = hn::CappedTag<uint32_t, 16>;
#else
using Words = hn::CappedTag<uint32_t, 8>;
#endif

// Highway's own Compress() is for AVX-512 only: elsewhere it builds its table anew on each call.
HWY_INLINE size_t store_selected(hn::Mask<Words> mask, Row first_row, Row* selected) {
  const Words d;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  hn::StoreU(hn::Compress(hn::Add(hn::Iota(d, 0), hn::Set(d, first_row)), mask), d, selected);
  return hn::CountTrue(d, mask);
#else
  std::array<uint8_t, 8> pattern{};
  hn::StoreMaskBits(d, mask, pattern.data());
  const auto places = hn::LoadU(d, set_bit_positions[pattern[0]].data());
  hn::StoreU(hn::Add(places, hn::Set(d, first_row)), d, selected);
  return std::popcount(pattern[0]);
#endif
}

// `passes` maps a vector of codes to a mask.
template <class Test>
HWY_INLINE size_t select_where(Rows codes, const uint8_t* verdicts, Row* selected, Test passes) {
  const Words d;
  const size_t lanes = hn::Lanes(d);
  size_t count = 0;
  size_t i = 0;
  for (; i + lanes <= codes.size(); i += lanes) {
    count += store_selected(passes(hn::LoadU(d, codes.data() + i)), i, selected + count);
  }
  for (; i < codes.size(); ++i) {
    selected[count] = static_cast<Row>(i);
    count += verdicts[codes[i]];
  }
  return count;
}

size_t select_by_code(Rows codes, const Array<uint8_t>& verdicts, Row* selected) {
  const Words d;
  const auto one = hn::Set(d, 1);
  if (verdicts.size() <= 32 * hn::Lanes(d)) {
    std::array<uint32_t, 16> bits{};
    for (size_t i = 0; i < verdicts.size(); ++i) {
      bits[i / 32] |= uint32_t{verdicts[i]} << (i % 32);
    }
    const auto table = hn::LoadU(d, bits.data());
    return select_where(codes, verdicts.data(), selected, [&](hn::Vec<Words> code) HWY_ATTR {
      const auto word = hn::TableLookupLanes(table, hn::IndicesFromVec(d, hn::ShiftRight<5>(code)));
      return hn::TestBit(hn::Shr(word, hn::And(code, hn::Set(d, 31))), one);
    });
  }
  const auto* table = reinterpret_cast<const uint32_t*>(verdicts.data());
  return select_where(codes, verdicts.data(), selected, [&](hn::Vec<Words> code) HWY_ATTR {
    const auto offsets = hn::BitCast(hn::RebindToSigned<Words>(), code);
    return hn::TestBit(hn::GatherOffset(d, table, offsets), one);
  });
}

Row greatest_code(Rows codes) {
  const Words d;
  auto greatest = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= codes.size(); i += hn::Lanes(d)) {
    greatest = hn::Max(greatest, hn::LoadU(d, codes.data() + i));
  }
  Row result = hn::GetLane(hn::MaxOfLanes(d, greatest));
  for (; i < codes.size(); ++i) {
    result = std::max(result, codes[i]);
  }
  return result;
}

}  // namespace
}  // namespace trawl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl {

HWY_EXPORT(select_by_code);
HWY_EXPORT(greatest_code);

size_t select_by_code(Rows codes, const Array<uint8_t>& verdicts, Row* selected) {
  return HWY_DYNAMIC_DISPATCH(select_by_code)(codes, verdicts, selected);
}

Row greatest_code(Rows codes) {
  return HWY_DYNAMIC_DISPATCH(greatest_code)(codes);
}

}  // namespace trawl
#endif
