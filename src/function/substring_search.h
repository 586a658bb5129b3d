#pragma once

#include <cstddef>
#include <string_view>

namespace trawl {

// As text.find(needle), sixteen positions at a time. It reads nothing outside the two strings.
size_t find_substring(std::string_view text, std::string_view needle);

}  // namespace trawl
