// What every target demands of a parser. An Error is a fine answer; a sanitizer's report is not.

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/error.h"

namespace trawl::fuzz {

inline void require(bool holds, const char* otherwise) {
  if (!holds) {
    std::fprintf(stderr, "%s\n", otherwise);
    std::abort();
  }
}

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Whether `parse` returns. Its error may blame the input only.
template <class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const Error& failure) {
    require(!failure.sqlstate().starts_with("XX000"), "bad input gives an internal error");
    return false;
  }
}

}  // namespace trawl::fuzz
