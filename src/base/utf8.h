#pragma once

#include <string_view>

namespace trawl {

// Overlong forms, surrogates and code points above U+10FFFF are not valid.
bool is_valid_utf8(std::string_view text);

}  // namespace trawl
