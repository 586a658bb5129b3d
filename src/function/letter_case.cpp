#include "function/letter_case.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <array>

#include "function/characters.h"
#include "function/text_scanner.h"

namespace trawl {

int32_t read_code_point(std::string_view text, size_t& position) {
  UChar32 code_point = 0;
  U8_NEXT_OR_FFFD(reinterpret_cast<const uint8_t*>(text.data()), position, text.size(), code_point);
  return code_point;
}

void append_code_point(std::string& out, int32_t code_point) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  out.append(bytes.data(), size);
}

void change_case(std::string_view text, LetterCase to, std::string& out) {
  if (to != LetterCase::Title && is_ascii(text)) {
    out.resize(text.size());
    if (to == LetterCase::Lower) {
      std::ranges::transform(text, out.data(), [](char c) { return ascii_lower(c); });
    } else {
      std::ranges::transform(text, out.data(), [](char c) { return ascii_upper(c); });
    }
    return;
  }
  out.clear();
  bool in_word = false;
  for (size_t position = 0; position < text.size();) {
    const UChar32 code_point = read_code_point(text, position);
    const bool upper = to == LetterCase::Upper || (to == LetterCase::Title && !in_word);
    append_code_point(out, upper ? u_toupper(code_point) : u_tolower(code_point));
    in_word = to == LetterCase::Title && u_isalnum(code_point) != 0;
  }
}

}  // namespace trawl
