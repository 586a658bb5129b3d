// Decodes Snappy with AVX-512, whose shuffles span 64 bytes: sixteen elements at once.

#ifdef __x86_64__

#include <immintrin.h>

#include <utility>

#include "storage/parquet/snappy_format.h"

namespace trawl::pq::snappy_format {
namespace {

#define TRAWL_AVX512 gnu::target("avx512f,avx512bw,avx512vl,avx512vbmi,bmi,bmi2,popcnt")
#define TRAWL_INLINE [[TRAWL_AVX512, gnu::always_inline]] inline

// GCC 12 warns falsely about its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"

constexpr size_t block_size = longest_copy;
constexpr size_t group_size = 16;

// Copies a whole block, of which a copy that overlaps itself repeats the first `distance` bytes.
TRAWL_INLINE void copy_block(const std::byte* source, size_t distance, std::byte* target) {
  const __m512i order = _mm512_load_si512(&repetitions[std::min(distance, block_size)]);
  _mm512_storeu_si512(target, _mm512_permutexvar_epi8(order, _mm512_loadu_si512(source)));
}

TRAWL_INLINE bool inflate_element(Streams& at) {
  Element element{};
  if (!take_element(at, element)) {
    return false;
  }
  if (!element.is_literal) {
    std::byte* target = at.output - element.length;
    copy_block(target - element.distance, element.distance, target);
  }
  return true;
}

struct Tags {
  // Where in the block each of the next sixteen elements starts, in 32-bit lanes.
  __m512i starts;
  // The lanes that hold one. The list stops at an element that is long or leaves the block.
  __mmask16 present;
  uint32_t input_size;
};

TRAWL_INLINE Tags find_tags(__m512i block) {
  const __m512i places = _mm512_load_si512(&repetitions[block_size]);
  const __m512i upper_bits = _mm512_and_si512(_mm512_srli_epi16(block, 2), _mm512_set1_epi8(63));
  const __m512i kinds = _mm512_and_si512(block, _mm512_set1_epi8(3));
  const __mmask64 literals = _mm512_testn_epi8_mask(block, _mm512_set1_epi8(3));
  // The sizes of kinds 0 to 3, less a literal's length. 64 never fits.
  __m512i next = _mm512_add_epi8(places, _mm512_shuffle_epi8(_mm512_set1_epi32(0x40030202), kinds));
  next = _mm512_mask_add_epi8(next, literals, next, upper_bits);
  const __mmask64 fits = _mm512_cmplt_epu8_mask(next, _mm512_set1_epi8(block_size)) &
                         ~_mm512_mask_cmpge_epu8_mask(literals, upper_bits, _mm512_set1_epi8(60));
  const __m512i step = _mm512_mask_mov_epi8(places, fits, next);

  __m512i starts = _mm512_setzero_si512();
  __m512i jump = step;
  // Lane n takes the jumps that make up n. Each mask has the low bytes of the lanes with one bit.
#pragma GCC unroll 4
  for (const __mmask64 lanes :
       {0x1010101010101010U, 0x1100110011001100U, 0x1111000011110000U, 0x1111111100000000U}) {
    starts = _mm512_mask_permutexvar_epi8(starts, lanes, starts, jump);
    jump = _mm512_permutexvar_epi8(jump, jump);
  }
  const __m512i ends = _mm512_maskz_permutexvar_epi8(0x1111111111111111U, starts, step);
  return {starts, _mm512_cmpneq_epi32_mask(starts, ends),
          static_cast<uint32_t>(_mm_cvtsi128_si32(_mm512_castsi512_si128(jump))) & 0xFFU};
}

TRAWL_INLINE __m512i all(int value) {
  return _mm512_set1_epi32(value);
}

TRAWL_INLINE __m512i running_sums(__m512i values) {
  values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, all(0), 15));
  values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, all(0), 14));
  values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, all(0), 12));
  return _mm512_add_epi32(values, _mm512_alignr_epi32(values, all(0), 8));
}

// Sixteen elements, one to a lane. A lane without one is an empty literal.
struct Elements {
  __mmask16 copies;
  __m512i lengths;
  // Of the copies.
  __m512i distances;
};

TRAWL_INLINE Elements decode_elements(__m512i block, const Tags& tags) {
  const __m512i first_of_lane = _mm512_set4_epi32(0x0C0C0C0C, 0x08080808, 0x04040404, 0);
  const __m512i places =
      _mm512_add_epi8(_mm512_shuffle_epi8(tags.starts, first_of_lane), all(0x03020100));
  const __m512i words = _mm512_permutexvar_epi8(places, block);
  const __mmask16 kind_1 = _mm512_test_epi32_mask(words, all(1));
  const __m512i upper_bits = _mm512_srli_epi32(words, 2);
  const __m512i lengths = _mm512_mask_add_epi32(_mm512_add_epi32(upper_bits & all(63), all(1)),
                                                kind_1, upper_bits & all(7), all(4));
  const __m512i further = _mm512_srli_epi32(words, 8);
  return {_mm512_mask_test_epi32_mask(tags.present, words, all(3)),
          _mm512_maskz_mov_epi32(tags.present, lengths),
          _mm512_mask_or_epi32(further & all(0xFFFF), kind_1, further & all(0xFF),
                               _mm512_slli_epi32(words, 3) & all(0x700))};
}

// Sixteen moves of bytes, to be made in order. Each may write more than its length, which the
// next one covers.
struct alignas(block_size) Moves {
  std::array<const std::byte*, group_size> sources;
  std::array<uint32_t, group_size> targets;
  // The period with which a source repeats.
  std::array<uint32_t, group_size> periods;
  enum class Size : uint8_t { Quarter, Half, Block } size;
};

TRAWL_INLINE __m512i addresses(const Streams& at, __mmask8 copies, __m256i offsets) {
  const __m512i bases =
      _mm512_mask_mov_epi64(_mm512_set1_epi64(reinterpret_cast<intptr_t>(at.input)), copies,
                            _mm512_set1_epi64(reinterpret_cast<intptr_t>(at.output)));
  return _mm512_add_epi64(bases, _mm512_cvtepi32_epi64(offsets));
}

// Plans the elements of the next block of input and moves past them, or returns false if the next
// one is for inflate_element(): it is long, invalid, or near the end of either stream.
TRAWL_INLINE bool plan_moves(Streams& at, Moves& moves) {
  if (std::cmp_less(at.input_end - at.input, block_size) ||
      std::cmp_less(at.output_end - at.output, group_size * block_size)) {
    return false;
  }
  const __m512i block = _mm512_loadu_si512(at.input);
  const Tags tags = find_tags(block);
  const auto [copies, lengths, distances] = decode_elements(block, tags);
  const __m512i ends = running_sums(lengths);
  const __m512i offsets = _mm512_sub_epi32(ends, lengths);
  const __m512i targets =
      _mm512_add_epi32(offsets, all(static_cast<int>(at.output - at.output_begin)));
  if (tags.input_size == 0 ||
      _mm512_mask_cmpge_epu32_mask(copies, _mm512_sub_epi32(distances, all(1)), targets) != 0) {
    return false;
  }
  const __m512i sources =
      _mm512_mask_sub_epi32(_mm512_add_epi32(tags.starts, all(1)), copies, offsets, distances);
  const __m512i periods =
      _mm512_mask_min_epu32(all(block_size), copies, distances, all(block_size));
  _mm512_store_si512(&moves.sources[0], addresses(at, copies, _mm512_castsi512_si256(sources)));
  _mm512_store_si512(&moves.sources[group_size / 2],
                     addresses(at, copies >> 8U, _mm512_extracti64x4_epi64(sources, 1)));
  _mm512_store_si512(moves.targets.data(), targets);
  _mm512_store_si512(moves.periods.data(), periods);
  const bool exceeds_quarter =
      _mm512_cmpgt_epu32_mask(lengths, _mm512_min_epu32(periods, all(16))) != 0;
  const bool exceeds_half =
      _mm512_cmpgt_epu32_mask(lengths, _mm512_min_epu32(periods, all(32))) != 0;
  moves.size = static_cast<Moves::Size>(int{exceeds_quarter} + int{exceeds_half});
  at.input += tags.input_size;
  at.output += _mm_extract_epi32(_mm512_extracti32x4_epi32(ends, 3), 3);
  return true;
}

TRAWL_INLINE void make_moves(const Moves& moves, std::byte* output) {
  if (moves.size == Moves::Size::Quarter) {
#pragma GCC unroll 16
    for (size_t i = 0; i < group_size; ++i) {
      _mm_storeu_epi8(output + moves.targets[i], _mm_loadu_epi8(moves.sources[i]));
    }
  } else if (moves.size == Moves::Size::Half) {
#pragma GCC unroll 16
    for (size_t i = 0; i < group_size; ++i) {
      _mm256_storeu_epi8(output + moves.targets[i], _mm256_loadu_epi8(moves.sources[i]));
    }
  } else {
    for (size_t i = 0; i < group_size; ++i) {
      copy_block(moves.sources[i], moves.periods[i], output + moves.targets[i]);
    }
  }
}

[[TRAWL_AVX512]] bool inflate(const Streams& streams) {
  Streams at = streams;
  // Planning runs ahead of moving, so that the two overlap in the processor.
  std::array<Moves, 4> plans;
  while (at.input < at.input_end) {
    size_t planned = 0;
    size_t made = 0;
    while (plan_moves(at, plans[planned % plans.size()])) {
      if (++planned - made == plans.size()) {
        make_moves(plans[made++ % plans.size()], at.output_begin);
      }
    }
    while (made < planned) {
      make_moves(plans[made++ % plans.size()], at.output_begin);
    }
    if (!inflate_element(at)) {
      return false;
    }
  }
  return at.output == at.output_end;
}

}  // namespace

bool inflate_with_avx512(const Streams& streams) {
  return inflate(streams);
}

}  // namespace trawl::pq::snappy_format

#endif
