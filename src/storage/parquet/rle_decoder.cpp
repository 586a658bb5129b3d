// A packed value lies in one 32-bit word or in two neighbours. So a vector of values comes from one
// load of packed words, two lane permutations and two shifts, whether the values are consecutive
// or merely near each other. Values that are far apart are gathered.

#include "storage/parquet/rle_decoder.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/parquet/rle_decoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::pq::HWY_NAMESPACE {
namespace {

HWY_INLINE uint32_t value_at(const RleDecoder& decoder, const RleDecoder::Run& run,
                             int64_t position) {
  if (run.packed == nullptr) {
    return run.repeated;
  }
  const auto bit = static_cast<uint64_t>(position - run.begin) * decoder.bit_width();
  return static_cast<uint32_t>(load<uint64_t>(run.packed + (bit / 8)) >> (bit % 8)) &
         decoder.value_mask();
}

HWY_INLINE void read_one_by_one(RleDecoder& decoder, const RowSet& positions, uint32_t* out) {
  for (size_t i = 0; i < positions.size; ++i) {
    out[i] = value_at(decoder, decoder.seek(positions[i]), positions[i]);
  }
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<uint32_t>;
using Words = hn::Vec<Tag>;
constexpr Tag d;
constexpr uint32_t lanes = hn::MaxLanes(d);

// Picks out the bits that start at given offsets within one vector's worth of bytes.
class BitPicker {
 public:
  HWY_INLINE explicit BitPicker(Words offsets)
      : low_word_(hn::ShiftRight<5>(offsets)),
        high_word_(hn::And(hn::Add(low_word_, hn::Set(d, 1)), hn::Set(d, lanes - 1))),
        low_shift_(hn::And(offsets, hn::Set(d, 31))),
        high_shift_(hn::Sub(hn::Set(d, 31), low_shift_)) {}

  HWY_INLINE Words pick(const std::byte* bytes) const {
    const Words words = hn::LoadU(d, reinterpret_cast<const uint32_t*>(bytes));
    const Words low = hn::TableLookupLanes(words, hn::IndicesFromVec(d, low_word_));
    const Words high = hn::TableLookupLanes(words, hn::IndicesFromVec(d, high_word_));
    return hn::Or(hn::Shr(low, low_shift_), hn::Shl(hn::Add(high, high), high_shift_));
  }

 private:
  Words low_word_;
  Words high_word_;
  Words low_shift_;
  Words high_shift_;
};

HWY_INLINE void read_range(RleDecoder& decoder, int64_t position, size_t size, uint32_t* out) {
  const uint32_t width = decoder.bit_width();
  const Words mask = hn::Set(d, decoder.value_mask());
  const Words offsets = hn::Mul(hn::Iota(d, 0), hn::Set(d, width));
  const int64_t end = position + static_cast<int64_t>(size);
  while (position < end) {
    const RleDecoder::Run& run = decoder.seek(position);
    const int64_t count = std::min(end, run.end) - position;
    if (run.packed == nullptr) {
      const Words repeated = hn::Set(d, run.repeated);
      for (int64_t i = 0; i < count; i += lanes) {
        hn::StoreU(repeated, d, out + i);
      }
    } else {
      const auto bit = static_cast<uint64_t>(position - run.begin) * width;
      const BitPicker picker(hn::Add(offsets, hn::Set(d, bit % 8)));
      const std::byte* bytes = run.packed + (bit / 8);
      for (int64_t i = 0; i < count; i += lanes, bytes += lanes / 8 * width) {
        hn::StoreU(hn::And(picker.pick(bytes), mask), d, out + i);
      }
    }
    position += count;
    out += count;
  }
}

// Each round takes the next positions that lie in one run, up to a vector of them.
HWY_INLINE void read_scattered(RleDecoder& decoder, const RowSet& positions, uint32_t* out) {
  // Keeps bit offsets within 32 bits.
  constexpr int64_t longest_reach = 1 << 24;
  const uint32_t width = decoder.bit_width();
  const Words mask = hn::Set(d, decoder.value_mask());
  const Words widths = hn::Set(d, width);
  const Row* const end = positions.offsets + positions.size;
  for (const Row* next = positions.offsets; next < end;) {
    const int64_t first = positions.base + *next;
    const RleDecoder::Run& run = decoder.seek(first);
    const Words steps = hn::Sub(hn::LoadU(d, next), hn::Set(d, *next));
    const auto reach = static_cast<uint32_t>(std::min(run.end - first, longest_reach));
    const auto inside = hn::And(hn::Lt(steps, hn::Set(d, reach)),
                                hn::FirstN(d, std::min<size_t>(end - next, lanes)));
    // A full round is told by a branch, so that the next one need not wait for the count.
    size_t count = lanes;
    if (end - next < lanes || next[lanes - 1] - *next >= reach) {
      count = hn::CountTrue(d, inside);
    }
    Words values = hn::Set(d, run.repeated);
    if (run.packed != nullptr) {
      const auto bit = static_cast<uint64_t>(first - run.begin) * width;
      const std::byte* bytes = run.packed + (bit / 8);
      const Words offsets =
          hn::Add(hn::Mul(hn::IfThenElseZero(inside, steps), widths), hn::Set(d, bit % 8));
      if (((next[count - 1] - *next + 1) * width) + 7 <= lanes * 32) {
        values = BitPicker(offsets).pick(bytes);
      } else {
        const auto places = hn::BitCast(hn::RebindToSigned<Tag>(), hn::ShiftRight<3>(offsets));
        values = hn::Shr(hn::GatherOffset(d, reinterpret_cast<const uint32_t*>(bytes), places),
                         hn::And(offsets, hn::Set(d, 7)));
      }
    }
    hn::StoreU(hn::And(values, mask), d, out);
    next += count;
    out += count;
  }
}

void read_values(RleDecoder& shared_decoder, const RowSet& positions, uint32_t* out) {
  // A gathered word must hold a value that starts at its eighth bit.
  constexpr uint32_t widest_gathered = 25;
  // A local copy stays in registers, where stores to `out` cannot touch it.
  RleDecoder decoder = shared_decoder;
  if (positions.is_range()) {
    read_range(decoder, positions.base, positions.size, out);
  } else if (decoder.bit_width() <= widest_gathered) {
    read_scattered(decoder, RowSet(positions), out);
  } else {
    read_one_by_one(decoder, positions, out);
  }
  shared_decoder = decoder;
}

#else

void read_values(RleDecoder& shared_decoder, const RowSet& positions, uint32_t* out) {
  RleDecoder decoder = shared_decoder;
  read_one_by_one(decoder, RowSet(positions), out);
  shared_decoder = decoder;
}

#endif

}  // namespace
}  // namespace trawl::pq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl::pq {

HWY_EXPORT(read_values);

void RleDecoder::read(const RowSet& positions, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(read_values)(*this, positions, out);
}

}  // namespace trawl::pq
#endif
