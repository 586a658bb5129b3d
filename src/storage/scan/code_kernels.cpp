#include "storage/scan/code_kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/scan/code_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<uint32_t, 16>;

// `passes` maps a vector of codes to a mask.
template <class Test>
HWY_INLINE size_t select_where(Rows codes, const uint8_t* verdicts, Row* selected, Test passes) {
  const Words d;
  const size_t lanes = hn::Lanes(d);
  auto rows = hn::Iota(d, 0);
  size_t count = 0;
  size_t i = 0;
  for (; i + lanes <= codes.size(); i += lanes) {
    const auto mask = passes(hn::LoadU(d, codes.data() + i));
    hn::StoreU(hn::Compress(rows, mask), d, selected + count);
    count += hn::CountTrue(d, mask);
    rows = hn::Add(rows, hn::Set(d, static_cast<uint32_t>(lanes)));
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
  if (verdicts.size() <= 32) {
    uint32_t bits = 0;
    for (size_t i = 0; i < verdicts.size(); ++i) {
      bits |= uint32_t{verdicts[i]} << i;
    }
    const auto table = hn::Set(d, bits);
    return select_where(codes, verdicts.data(), selected, [&](hn::Vec<Words> code) HWY_ATTR {
      return hn::TestBit(hn::Shr(table, code), one);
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
