#include "base/utf8.h"

#include <unicode/utf8.h>

#include <cstdint>

namespace trawl {

bool is_valid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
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
