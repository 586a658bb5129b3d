// What the Snappy decoders share. A stream is its decompressed size and then a list of elements,
// each led by a tag byte whose two low bits give its kind:
//
//   0  a literal of (tag >> 2) + 1 bytes; from 60 up, 1 to 4 further bytes hold that number
//   1  a copy of ((tag >> 2) & 7) + 4 bytes, from 11 bits back: tag >> 5 and one further byte
//   2  a copy of (tag >> 2) + 1 bytes, from as far back as two further bytes say
//   3  the same with four bytes
//
// A page of numbers compresses to two tiny elements per value, and the library spends a dozen
// cycles on each, since it cannot find one tag before it has read the last. That is most of the
// time of a typical scan. Our decoders take every byte for a tag, which gives each a successor, and
// follow that chain by repeated squaring.

#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "storage/parquet/byte_reader.h"

namespace trawl::pq::snappy_format {

inline constexpr size_t longest_copy = 64;

struct Element {
  bool is_literal;
  size_t length;
  // Of a copy.
  size_t distance;
  // The tag and its further bytes.
  size_t head_size;
};

// Reads five bytes, whatever the element's size.
[[gnu::always_inline]] inline Element read_element(const std::byte* input) {
  const auto tag = static_cast<uint32_t>(*input);
  const uint32_t kind = tag & 3U;
  const size_t length = (tag >> 2U) + 1;
  const size_t extra = kind == 0 ? std::max<size_t>(length, 60) - 60 : size_t{1} << (kind - 1);
  const size_t number = load<uint32_t>(input + 1) & ((uint64_t{1} << (8 * extra)) - 1);
  if (kind == 1) {
    return {false, ((tag >> 2U) & 7U) + 4, number + ((tag >> 5U) << 8U), 1 + extra};
  }
  return {kind == 0, kind == 0 && extra > 0 ? number + 1 : length, number, 1 + extra};
}

// Row n is the shuffle that repeats the first n bytes, as a copy from n bytes back does.
alignas(longest_copy) inline constexpr auto repetitions = [] {
  std::array<std::array<uint8_t, longest_copy>, longest_copy + 1> table{};
  for (size_t period = 1; period < table.size(); ++period) {
    for (size_t i = 0; i < longest_copy; ++i) {
      table[period][i] = static_cast<uint8_t>(i % period);
    }
  }
  return table;
}();

// Both are followed by a Buffer's padding.
struct Streams {
  const std::byte* input;
  const std::byte* input_end;
  std::byte* output_begin;
  std::byte* output;
  std::byte* output_end;
};

// Moves past one element of any kind, with every check, and writes it if it is a literal. A copy
// is left for the caller to make, in the `length` bytes before the new output position.
[[gnu::always_inline]] inline bool take_element(Streams& at, Element& element) {
  element = read_element(at.input);
  if (element.head_size > static_cast<size_t>(at.input_end - at.input) ||
      element.length > static_cast<size_t>(at.output_end - at.output)) {
    return false;
  }
  at.input += element.head_size;
  if (element.is_literal) {
    if (element.length > static_cast<size_t>(at.input_end - at.input)) {
      return false;
    }
    std::memcpy(at.output, at.input, element.length);
    at.input += element.length;
  } else if (element.distance - 1 >= static_cast<size_t>(at.output - at.output_begin)) {
    return false;
  }
  at.output += element.length;
  return true;
}

// Each is for x86-64 processors with those instructions. False unless the elements are valid and
// fill the output.
bool inflate_with_avx2(const Streams& streams);
bool inflate_with_avx512(const Streams& streams);

}  // namespace trawl::pq::snappy_format
