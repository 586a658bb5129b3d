#include "storage/parquet/spread.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "column/bit_positions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/parquet/spread.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::pq::HWY_NAMESPACE {
namespace {

// It works downwards, so that no value is overwritten before it has moved.
template <class T>
HWY_INLINE void spread_one_by_one(T* values, size_t count, const uint8_t* validity, size_t slot,
                                  T filler) {
  for (; count > 0 && slot > count; --slot) {
    // Indexing, since a compiler would branch on a choice.
    const std::array<const T*, 2> sources{&filler, &values[count - 1]};
    count -= validity[slot - 1];
    values[slot - 1] = *sources[validity[slot - 1]];
  }
  std::fill(values + count, values + slot, filler);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

namespace hn = hwy::HWY_NAMESPACE;

// For each pattern of slots, where a vector's eight words come from. -1 stands for the filler.
template <size_t Words>
alignas(32) constexpr auto word_sources = [] {
  std::array<std::array<int32_t, 8>, size_t{1} << (8 / Words)> table{};
  for (size_t pattern = 0; pattern < table.size(); ++pattern) {
    int32_t next = 0;
    for (size_t word = 0; word < 8; ++word) {
      table[pattern][word] = ((pattern >> (word / Words)) & 1U) != 0 ? next++ : -1;
    }
  }
  return table;
}();

template <size_t Words>
HWY_INLINE void spread_words(uint32_t* words, size_t count, std::span<const uint8_t> validity,
                             uint32_t filler) {
  constexpr size_t step = 8 / Words;
  const hn::FixedTag<int32_t, 8> d;
  const auto fillers = hn::Set(d, static_cast<int32_t>(filler));
  auto* data = reinterpret_cast<int32_t*>(words);
  size_t slot = validity.size();
  for (; slot >= 8; slot -= step) {
    const uint64_t pattern = pack_eight(&validity[slot - 8]) >> (8 - step);
    count -= std::popcount(pattern);
    const auto sources = hn::Load(d, word_sources<Words>[pattern].data());
    const auto moved = hn::TableLookupLanes(hn::LoadU(d, data + (count * Words)),
                                            hn::IndicesFromVec(d, hn::And(sources, hn::Set(d, 7))));
    hn::StoreU(hn::IfThenElse(hn::Lt(sources, hn::Zero(d)), fillers, moved), d,
               data + ((slot - step) * Words));
  }
  using Value = std::array<uint32_t, Words>;
  spread_one_by_one(reinterpret_cast<Value*>(words), count, validity.data(), slot, Value{filler});
}

#else

template <size_t Words>
HWY_INLINE void spread_words(uint32_t* words, size_t count, std::span<const uint8_t> validity,
                             uint32_t filler) {
  using Value = std::array<uint32_t, Words>;
  spread_one_by_one(reinterpret_cast<Value*>(words), count, validity.data(), validity.size(),
                    Value{filler});
}

#endif

void spread_codes(uint32_t* codes, size_t count, std::span<const uint8_t> validity,
                  uint32_t filler) {
  spread_words<1>(codes, count, validity, filler);
}

void spread_values(std::byte* values, size_t width, size_t count,
                   std::span<const uint8_t> validity) {
  auto* words = reinterpret_cast<uint32_t*>(values);
  switch (width) {
    case 1:
      return spread_one_by_one(values, count, validity.data(), validity.size(), std::byte{0});
    case 4:
      return spread_words<1>(words, count, validity, 0);
    case 8:
      return spread_words<2>(words, count, validity, 0);
    case 16:
      return spread_words<4>(words, count, validity, 0);
    default:
      internal_error("no physical type has this width");
  }
}

}  // namespace
}  // namespace trawl::pq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl::pq {

HWY_EXPORT(spread_codes);
HWY_EXPORT(spread_values);

void spread_codes(uint32_t* codes, size_t count, std::span<const uint8_t> validity,
                  uint32_t filler) {
  HWY_DYNAMIC_DISPATCH(spread_codes)(codes, count, validity, filler);
}

void spread_values(std::byte* values, size_t width, size_t count,
                   std::span<const uint8_t> validity) {
  HWY_DYNAMIC_DISPATCH(spread_values)(values, width, count, validity);
}

}  // namespace trawl::pq
#endif
