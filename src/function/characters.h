// Counting and stepping through the characters of UTF-8 text. A character starts at every byte
// that is no continuation byte, so that even damaged text is never read out of bounds.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace trawl {

constexpr bool is_continuation_byte(char byte) {
  return (static_cast<uint8_t>(byte) & 0xc0U) == 0x80;
}

inline bool is_ascii(std::string_view text) {
  uint64_t bits = 0;
  size_t i = 0;
  for (; i + 8 <= text.size(); i += 8) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + i, 8);
    bits |= word;
  }
  for (; i < text.size(); ++i) {
    bits |= static_cast<uint8_t>(text[i]);
  }
  return (bits & 0x8080808080808080) == 0;
}

inline size_t count_characters(std::string_view text) {
  if (is_ascii(text)) {
    return text.size();
  }
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation_byte));
}

// Where the character at `position`, which is inside the text, ends.
inline size_t next_character(std::string_view text, size_t position) {
  do {
    ++position;
  } while (position < text.size() && is_continuation_byte(text[position]));
  return position;
}

// All of a shorter text.
inline std::string_view first_characters(std::string_view text, size_t count) {
  if (count >= text.size()) {
    return text;
  }
  if (is_ascii({text.data(), count})) {
    return {text.data(), count};
  }
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    end = next_character(text, end);
  }
  return {text.data(), end};
}

inline std::string_view skip_characters(std::string_view text, size_t count) {
  text.remove_prefix(first_characters(text, count).size());
  return text;
}

}  // namespace trawl
