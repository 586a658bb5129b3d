#include "base/utf8.h"

#include <unicode/utf8.h>

#include <cstdint>
#include <span>

namespace trawl {

bool is_valid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  uint8_t all_bits = 0;
  for (const uint8_t byte : std::span(bytes, text.size())) {
    all_bits |= byte;
  }
  if (U8_IS_SINGLE(all_bits)) {
    return true;
  }
  for (size_t position = 0; position < text.size();) {
    UChar32 code = 0;
    U8_NEXT(bytes, position, text.size(), code);
    if (code < 0) {
      return false;
    }
  }
  return true;
}

}  // namespace trawl
