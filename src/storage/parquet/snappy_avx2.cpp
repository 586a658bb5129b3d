// Decodes Snappy with AVX2, whose shuffles span only 16 bytes. A chunk of the input goes through
// three passes, none of which branches on a single element:
//
//   find_elements  lists the tags and their further bytes, from 32 bytes of input at a time
//   plan_moves     turns sixteen of those at a time into moves of bytes, and checks them
//   make_moves     makes them, with one load and one store each
//
// The chunk is first copied to the end of the output, which is yet to be written. A literal is then
// a move within the output, as a copy is.

#ifdef __x86_64__

#include <immintrin.h>

#include <bit>
#include <utility>

#include "storage/parquet/snappy_format.h"

#define TRAWL_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define TRAWL_INLINE [[TRAWL_AVX2, gnu::always_inline]] inline

namespace trawl::pq::snappy_format {
namespace {

constexpr size_t lane_size = 16;
constexpr size_t block_size = 32;
constexpr size_t chunk_size = 1024;
// With the rest of a literal that starts in it.
constexpr size_t staged_size = chunk_size + longest_copy;
constexpr size_t group_size = 16;
// An element takes at least two bytes.
constexpr size_t most_groups = chunk_size / 2 / group_size;

TRAWL_INLINE __m256i read(const void* source) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(source));
}

TRAWL_INLINE void write(void* target, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(target), value);
}

TRAWL_INLINE __m128i read_lane(const void* source) {
  return _mm_loadu_si128(static_cast<const __m128i*>(source));
}

TRAWL_INLINE void write_lane(void* target, __m128i value) {
  _mm_storeu_si128(static_cast<__m128i*>(target), value);
}

TRAWL_INLINE __m256i bytes(int value) {
  return _mm256_set1_epi8(static_cast<char>(value));
}

TRAWL_INLINE __m256i words(int value) {
  return _mm256_set1_epi16(static_cast<int16_t>(value));
}

// A place in a lane is kept with this added. One beyond the lane then has its high bit set, which
// makes a shuffle give zero.
constexpr int bias = 0x70;
// The successor of a long literal or a copy of kind 3. These are rare, and end a chunk.
constexpr int nowhere = 0xFF;

// Where `jumps` leads from each of `places`. A place beyond the lane stays as it is.
TRAWL_INLINE __m256i follow(__m256i jumps, __m256i places) {
  return _mm256_max_epu8(places, _mm256_shuffle_epi8(jumps, places));
}

// From the place at which the elements enter one lane, that at which they enter the next.
TRAWL_INLINE __m128i cross_lane(__m128i exits, __m128i entry) {
  return _mm_sub_epi8(_mm_max_epu8(entry, _mm_shuffle_epi8(exits, entry)),
                      _mm_set1_epi8(lane_size));
}

TRAWL_INLINE __m256i successors(__m256i block) {
  constexpr int longest_short_element = 61;
  const __m256i kinds = block & bytes(3);
  const __m256i literal_lengths =
      _mm256_srli_epi16(block, 2) & bytes(63) & _mm256_cmpeq_epi8(kinds, bytes(0));
  const __m256i sizes =
      _mm256_add_epi8(_mm256_shuffle_epi8(_mm256_set1_epi32(0x40030202), kinds), literal_lengths);
  const __m256i places = _mm256_add_epi8(read(&repetitions[lane_size]), bytes(bias));
  return _mm256_add_epi8(places, sizes) | _mm256_cmpgt_epi8(sizes, bytes(longest_short_element));
}

// Stands for the tag of an empty literal, which fills up the last group.
constexpr int absent = 0x100;

struct Elements {
  using List = std::array<uint16_t, (most_groups + 1) * group_size>;

  List tags;
  // The two bytes after the tag, or for a literal the place in the chunk of its first byte.
  List numbers;
  size_t count;
  size_t input_size;
};

TRAWL_INLINE void find_elements(const std::byte* input, size_t size, std::byte* staged,
                                Elements& found) {
  __m128i entry = _mm_set1_epi8(bias);
  __m256i first_bytes =
      _mm256_set_m128i(_mm_set1_epi16(int{lane_size} + 1 - bias), _mm_set1_epi16(1 - bias));
  size_t count = 0;
  size_t done = 0;
  int overhang = 0;
  do {
    const __m256i block = read(input + done);
    write(staged + done, block);
    const __m256i by_1 = successors(block);
    const __m256i by_2 = follow(by_1, by_1);
    const __m256i by_4 = follow(by_2, by_2);
    const __m256i exits = follow(by_4, by_4);
    const __m128i middle = cross_lane(_mm256_castsi256_si128(exits), entry);

    // Byte n takes the jumps that make up n.
    __m256i starts = _mm256_set_m128i(middle, entry);
    starts = _mm256_max_epu8(starts, _mm256_shuffle_epi8(by_1, starts) & _mm256_set1_epi16(~0xFF));
    starts =
        _mm256_max_epu8(starts, _mm256_shuffle_epi8(by_2, starts) & _mm256_set1_epi32(~0xFFFF));
    starts = _mm256_max_epu8(
        starts, _mm256_shuffle_epi8(by_4, starts) & _mm256_set1_epi64x(~int64_t{0xFFFFFFFF}));
    entry = cross_lane(_mm256_extracti128_si256(exits, 1), middle);

    const __m256i tags = _mm256_unpacklo_epi8(_mm256_shuffle_epi8(block, starts), bytes(0));
    const __m256i further =
        _mm256_unpacklo_epi8(_mm256_shuffle_epi8(read(input + done + 1), starts),
                             _mm256_shuffle_epi8(read(input + done + 2), starts));
    const __m256i places = _mm256_add_epi16(_mm256_unpacklo_epi8(starts, bytes(0)), first_bytes);
    const __m256i numbers =
        _mm256_blendv_epi8(further, places, _mm256_cmpeq_epi16(tags & words(3), words(0)));
    const auto present = ~static_cast<uint32_t>(_mm256_movemask_epi8(starts));
    write_lane(&found.tags[count], _mm256_castsi256_si128(tags));
    write_lane(&found.numbers[count], _mm256_castsi256_si128(numbers));
    count += std::popcount(present & 0xFFU);
    write_lane(&found.tags[count], _mm256_extracti128_si256(tags, 1));
    write_lane(&found.numbers[count], _mm256_extracti128_si256(numbers, 1));
    count += std::popcount(present & 0xFF0000U);

    first_bytes = _mm256_add_epi16(first_bytes, words(block_size));
    done += block_size;
    overhang = (_mm_cvtsi128_si32(entry) & 0xFF) - bias;
    if (std::cmp_greater(overhang, longest_copy)) [[unlikely]] {
      // The last element leads nowhere, and is left to the caller.
      std::array<uint16_t, group_size> all_places{};
      write(all_places.data(), places);
      const size_t last = std::bit_width(present & 0xFF00FFU) - 1;
      found.input_size = all_places[last < lane_size ? last : last - (lane_size / 2)] - 1;
      --count;
      break;
    }
    found.input_size = done + overhang;
  } while (done < size);
  write(staged + done, read(input + done));
  write(staged + done + block_size, read(input + done + block_size));
  write(&found.tags[count], words(absent));
  write(&found.numbers[count], words(0));
  found.count = count;
}

// Sixteen moves within the output, to be made in order. Each may write more than its length, which
// the next one covers.
struct alignas(block_size) Moves {
  enum class Method : uint8_t {
    // No move is longer than this, or overlaps itself.
    Lanes,
    Blocks,
    // Some copy is from at most a lane back, as in a column of ascending numbers. Loading bytes
    // that
    // were just stored would stall the processor, so the latest lane is kept in a register.
    ShortRecent,
    LongRecent,
    OneByOne,
  };

  // These count from `origin`. The last target is where the moves end.
  std::array<int32_t, group_size> sources;
  // For the two methods with a recent lane: the distance of a copy from it, else 0.
  std::array<uint16_t, group_size> periods;
  std::array<uint16_t, group_size + 1> targets;
  std::byte* origin;
  Method method;
};

TRAWL_INLINE __m256i running_sums(__m256i values) {
  values = _mm256_add_epi16(values, _mm256_slli_si256(values, 2));
  values = _mm256_add_epi16(values, _mm256_slli_si256(values, 4));
  values = _mm256_add_epi16(values, _mm256_slli_si256(values, 8));
  const __m256i totals = _mm256_shuffle_epi8(values, words(0x0F0E));
  return _mm256_add_epi16(values, _mm256_permute2x128_si256(totals, totals, 0x08));
}

// Sixteen elements. An absent one is an empty literal.
struct Group {
  __m256i literals;
  __m256i lengths;
  // A copy's distance, or a literal's place in the chunk.
  __m256i numbers;
};

TRAWL_INLINE Group decode_group(const Elements& found, size_t first) {
  const __m256i tags = read(&found.tags[first]);
  const __m256i further = read(&found.numbers[first]);
  const __m256i upper_bits = _mm256_srli_epi16(tags, 2);
  const __m256i kind_1 = _mm256_cmpeq_epi16(tags & words(1), words(1));
  const __m256i present = _mm256_cmpgt_epi16(words(absent), tags);
  return {_mm256_cmpeq_epi16(tags & words(3), words(0)),
          _mm256_add_epi16(_mm256_andnot_si256(kind_1 & words(0x38), upper_bits) & present,
                           _mm256_sub_epi16(kind_1 & words(3), present)),
          _mm256_andnot_si256(kind_1 & words(0xFF00), further) |
              (kind_1 & _mm256_slli_epi16(tags, 3) & words(0x700))};
}

TRAWL_INLINE bool any_set(__m256i bits) {
  return _mm256_testz_si256(bits, bits) == 0;
}

TRAWL_INLINE __m256i excess(__m256i values, __m256i limits) {
  return _mm256_subs_epu16(values, limits);
}

// `reach` is how far back each element may look. Copies from the recent lane become literals.
TRAWL_INLINE Moves::Method choose_method(Group& group, __m256i reach, Moves& moves) {
  using enum Moves::Method;
  const __m256i distances = group.numbers | group.literals;
  const __m256i recent = _mm256_cmpeq_epi16(excess(distances, words(lane_size)), words(0));
  const __m256i long_ones = excess(group.lengths, words(lane_size));
  if (!any_set(recent | long_ones)) {
    return Lanes;
  }
  if (!any_set(recent | excess(group.lengths, _mm256_min_epu16(distances, words(block_size))))) {
    return Blocks;
  }
  // The other methods load the lane that ends with a source.
  const __m256i furthest =
      _mm256_adds_epu16(_mm256_andnot_si256(group.literals, group.numbers), words(lane_size));
  if (any_set(_mm256_andnot_si256(recent, excess(group.lengths, distances)) |
              excess(furthest, _mm256_min_epu16(reach, words(UINT16_MAX - 1))))) {
    return OneByOne;
  }
  write(moves.periods.data(), distances & recent);
  group.literals |= recent;
  return any_set(long_ones) ? LongRecent : ShortRecent;
}

// A source is `to_staged + number` for a literal, and `target - number` for a copy.
TRAWL_INLINE void plan_sources(const Group& group, __m256i targets, int to_staged, Moves& moves) {
  const __m256i added = _mm256_blendv_epi8(targets, group.numbers, group.literals);
  const __m256i subtracted = _mm256_andnot_si256(group.literals, group.numbers);
  const __m256i bases = _mm256_set1_epi32(to_staged);
  const __m256i low =
      _mm256_add_epi32(_mm256_sub_epi32(_mm256_unpacklo_epi16(added, words(0)),
                                        _mm256_unpacklo_epi16(subtracted, words(0))),
                       _mm256_unpacklo_epi16(group.literals, group.literals) & bases);
  const __m256i high =
      _mm256_add_epi32(_mm256_sub_epi32(_mm256_unpackhi_epi16(added, words(0)),
                                        _mm256_unpackhi_epi16(subtracted, words(0))),
                       _mm256_unpackhi_epi16(group.literals, group.literals) & bases);
  write(moves.sources.data(), _mm256_permute2x128_si256(low, high, 0x20));
  write(&moves.sources[group_size / 2], _mm256_permute2x128_si256(low, high, 0x31));
}

// Moves the output position past the group. False if it is invalid, or would reach `staged`.
TRAWL_INLINE bool plan_moves(Group group, Streams& at, const std::byte* staged, Moves& moves) {
  const __m256i ends = running_sums(group.lengths);
  const __m256i targets = _mm256_sub_epi16(ends, group.lengths);
  const auto total = static_cast<uint16_t>(_mm256_extract_epi16(ends, group_size - 1));
  const auto written = static_cast<int>(std::min<size_t>(at.output - at.output_begin, UINT16_MAX));
  const __m256i reach = _mm256_adds_epu16(targets, words(written));
  const __m256i invalid =
      _mm256_cmpeq_epi16(excess(reach, _mm256_sub_epi16(group.numbers, words(1))), words(0));
  if (_mm256_testc_si256(group.literals, invalid) == 0 ||
      std::cmp_less(staged - at.output, total + longest_copy)) {
    return false;
  }
  moves.method = choose_method(group, reach, moves);
  plan_sources(group, targets, static_cast<int>(staged - at.output), moves);
  write(moves.targets.data(), targets);
  moves.targets[group_size] = total;
  moves.origin = at.output;
  at.output += total;
  return true;
}

// Writes the longest copy there is. A source that lies close before the target repeats.
TRAWL_INLINE void move_any(const std::byte* source, std::byte* target) {
  const auto distance = static_cast<size_t>(target - source);
  if (distance <= lane_size) {
    const __m256i pattern = _mm256_broadcastsi128_si256(read_lane(source));
    write(target, _mm256_shuffle_epi8(pattern, read(repetitions[distance].data())));
    write(target + block_size, _mm256_shuffle_epi8(pattern, read(&repetitions[distance][32])));
  } else if (distance < block_size) {
    for (size_t done = 0; done < longest_copy; done += lane_size) {
      write_lane(target + done, read_lane(source + done));
    }
  } else {
    write(target, read(source));
    write(target + block_size, read(source + block_size));
  }
}

// Row n lists the recent lane's bytes, and then those that a copy from n back appends to it. In row
// 0 all that is appended comes from memory, which the high bit says.
alignas(block_size) constexpr auto continuations = [] {
  std::array<std::array<uint8_t, 2 * longest_copy>, lane_size + 1> table{};
  for (size_t period = 0; period < table.size(); ++period) {
    for (size_t i = 0; i < table[period].size(); ++i) {
      const uint8_t appended = period == 0 || i < lane_size ? 0x80 : table[period][i - period];
      table[period][i] = i < lane_size ? i : appended;
    }
  }
  return table;
}();

template <bool IsLong>
TRAWL_INLINE void move_with_recent_lane(const Moves& moves) {
  std::byte* const origin = moves.origin;
  __m128i recent = read_lane(origin - lane_size);
  size_t target = 0;
#pragma GCC unroll 16
  for (size_t i = 0; i < group_size; ++i) {
    const uint8_t* order = continuations[moves.periods[i]].data();
    const std::byte* source = origin + moves.sources[i];
    const size_t end = moves.targets[i + 1];
    const size_t length = end - target;
    const __m128i last_bytes = read_lane(source + length - lane_size);
    for (size_t done = 0; IsLong && done < longest_copy; done += block_size) {
      const __m256i part = read(order + lane_size + done);
      const __m256i repeated = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(recent), part);
      write(origin + target + done, _mm256_blendv_epi8(repeated, read(source + done), part));
    }
    const __m128i shift = read_lane(order + length);
    recent = _mm_blendv_epi8(_mm_shuffle_epi8(recent, shift), last_bytes, shift);
    if (!IsLong) {
      write_lane(origin + end - lane_size, recent);
    }
    target = end;
  }
}

TRAWL_INLINE void make_moves(const Moves& moves) {
  std::byte* const origin = moves.origin;
  if (moves.method == Moves::Method::Lanes) {
#pragma GCC unroll 16
    for (size_t i = 0; i < group_size; ++i) {
      write_lane(origin + moves.targets[i], read_lane(origin + moves.sources[i]));
    }
  } else if (moves.method == Moves::Method::Blocks) {
#pragma GCC unroll 16
    for (size_t i = 0; i < group_size; ++i) {
      write(origin + moves.targets[i], read(origin + moves.sources[i]));
    }
  } else if (moves.method == Moves::Method::ShortRecent) {
    move_with_recent_lane<false>(moves);
  } else if (moves.method == Moves::Method::LongRecent) {
    move_with_recent_lane<true>(moves);
  } else {
    for (size_t i = 0; i < group_size; ++i) {
      move_any(origin + moves.sources[i], origin + moves.targets[i]);
    }
  }
}

const std::byte* skip_elements(const std::byte* input, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const Element element = read_element(input);
    input += element.head_size + (element.is_literal ? element.length : 0);
  }
  return input;
}

enum class Outcome : uint8_t { Whole, Stopped, NearEnd };

// Stops short of a rare element. Leaves invalid ones, and the last, to inflate_element().
TRAWL_INLINE Outcome inflate_chunk(Streams& at) {
  const ptrdiff_t readable = at.input_end - at.input - static_cast<ptrdiff_t>(longest_copy);
  if (std::cmp_less(readable, block_size) ||
      std::cmp_less(at.output_end - at.output, staged_size)) {
    return Outcome::NearEnd;
  }
  const size_t size = std::min(static_cast<size_t>(readable) / block_size * block_size, chunk_size);
  std::byte* const staged = at.output_end - staged_size;
  Elements found;
  find_elements(at.input, size, staged, found);

  // Planning runs ahead of moving, so that the two overlap in the processor.
  constexpr size_t lead = 1;
  std::array<Moves, most_groups> plans;
  const size_t groups = ceil_divide(found.count, group_size);
  size_t planned = 0;
  size_t made = 0;
  while (planned < groups &&
         plan_moves(decode_group(found, planned * group_size), at, staged, plans[planned])) {
    if (++planned > lead) {
      make_moves(plans[made++]);
    }
  }
  while (made < planned) {
    make_moves(plans[made++]);
  }
  if (planned < groups) {
    at.input = skip_elements(at.input, planned * group_size);
    return Outcome::NearEnd;
  }
  at.input += found.input_size;
  return found.input_size < size ? Outcome::Stopped : Outcome::Whole;
}

TRAWL_INLINE bool inflate_element(Streams& at) {
  Element element{};
  if (!take_element(at, element)) {
    return false;
  }
  if (!element.is_literal) {
    std::byte* target = at.output - element.length;
    move_any(target - element.distance, target);
  }
  return true;
}

[[TRAWL_AVX2]] bool inflate(const Streams& streams) {
  Streams at = streams;
  for (Outcome outcome{}; (outcome = inflate_chunk(at)) != Outcome::NearEnd;) {
    if (outcome == Outcome::Stopped && !inflate_element(at)) {
      return false;
    }
  }
  while (at.input < at.input_end) {
    if (!inflate_element(at)) {
      return false;
    }
  }
  return at.output == at.output_end;
}

}  // namespace

bool inflate_with_avx2(const Streams& streams) {
  return inflate(streams);
}

}  // namespace trawl::pq::snappy_format

#endif
