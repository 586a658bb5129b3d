// PostgreSQL's text forms of numbers.

#pragma once

#include <string>
#include <string_view>

#include "column/type.h"
#include "function/text_scanner.h"

namespace trawl {

// Writes stored / 10^scale, with all the digits of the scale.
void append_decimal(std::string& out, Int128 stored, int scale = 0);
// Pads with zeros to `width` digits. The value is not negative.
void append_padded(std::string& out, int64_t value, size_t width);
// The shortest text that reads back as the same value.
void append_float(std::string& out, float value);
void append_float(std::string& out, double value);

// These allow spaces around the number. The first two give at most 38 digits.
Converted<Int128> parse_integer(std::string_view text);
// Rounds to `scale`, halves away from zero.
Converted<Int128> parse_decimal(std::string_view text, int scale);
Converted<float> parse_float(std::string_view text);
Converted<double> parse_double(std::string_view text);

// How many digits a number needs before its point and after it.
struct DecimalDigits {
  int64_t whole = 0;
  int64_t scale = 0;
};
// Empty if the text is no finite number.
std::optional<DecimalDigits> count_digits(std::string_view text);
// The narrowest DECIMAL that holds the number, so far as 38 digits can.
Type decimal_type_of(std::string_view text);

}  // namespace trawl
