// Finds the bytes that give a text its structure: all at once with SIMD, then one by one in a
// bitmap.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace trawl::text {

class ByteFinder {
 public:
  // `text` lies in a Buffer. `wanted` has from one to eight bytes.
  ByteFinder(std::string_view text, std::string_view wanted);

  // The first wanted byte at or after `position`, or else the text's size, which `position` does
  // not exceed.
  size_t next(size_t position) const {
    while (true) {
      uint64_t word = 0;
      std::memcpy(&word, bits_.data() + (position / 8), sizeof(word));
      word >>= position % 8;
      if (word != 0) [[likely]] {
        return position + std::countr_zero(word);
      }
      position += 64 - (position % 8);
    }
  }

 private:
  // A bit for each byte, and one that is set for the end.
  Array<uint8_t> bits_;
};

// Lines end in LF, CR LF or CR.
constexpr bool is_line_break(char byte) {
  return byte == '\n' || byte == '\r';
}

// Where the line after the one at `position` starts, or else the text's size.
inline size_t next_line(std::string_view text, size_t position) {
  const size_t end =
      std::find_if(text.begin() + position, text.end(), is_line_break) - text.begin();
  return std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

// Where the last line starts; 0 if there is no line break.
inline size_t last_line(std::string_view text) {
  return text.find_last_of("\r\n") + 1;
}

size_t count_line_breaks(std::string_view text);

}  // namespace trawl::text
