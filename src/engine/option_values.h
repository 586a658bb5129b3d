// The text of settings' and options' values, in PostgreSQL's spellings. Letter case and the spaces
// around a value do not matter. A parser throws invalid_parameter_value, saying what it expected.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trawl {

// true, on, yes or 1, or their opposites.
bool parse_boolean(std::string_view text);
int64_t parse_integer(std::string_view text, int64_t least, int64_t greatest);
// Words in lower case, from a list with commas.
std::vector<std::string> parse_words(std::string_view text);

// "200MB", in powers of 1024. A bare number is bytes.
size_t parse_size(std::string_view text);
std::string format_size(size_t bytes);

// "1.5s", as nanoseconds. A bare number is milliseconds.
int64_t parse_duration(std::string_view text);
std::string format_duration(int64_t nanoseconds);

}  // namespace trawl
