// Changing the case of text, a character at a time and in no locale: "ß" stays one letter.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trawl {

enum class LetterCase : uint8_t {
  Lower,
  Upper,
  Title,  // upper at the start of each run of letters and digits, and lower elsewhere
};

// Replaces the contents of `out`.
void change_case(std::string_view text, LetterCase to, std::string& out);

// The character at `position`, which moves past it. Damaged text gives U+FFFD.
int32_t read_code_point(std::string_view text, size_t& position);
// The code point is a valid one.
void append_code_point(std::string& out, int32_t code_point);

}  // namespace trawl
