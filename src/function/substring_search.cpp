// Positions where the needle's first and last bytes both match are candidates, and few are false.
// The strings of a column are too short for wider registers to repay a dispatch.

#include "function/substring_search.h"

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace trawl {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t not_found = std::string_view::npos;

bool matches_at(const char* text, std::string_view needle) {
  // No call to memcmp, which would spill the vector registers, and most candidates fail at once.
  for (size_t i = 0; i < needle.size(); ++i) {
    if (text[i] != needle[i]) {
      return false;
    }
  }
  return true;
}

}  // namespace

HWY_ATTR size_t find_substring(std::string_view text, std::string_view needle) {
  if (needle.empty() || needle.size() > text.size()) {
    return needle.empty() ? 0 : not_found;
  }
  const hn::CappedTag<uint8_t, 16> tag;
  const size_t lanes = hn::Lanes(tag);
  const size_t positions = text.size() - needle.size() + 1;
  if (positions < lanes) {
    for (size_t position = 0; position < positions; ++position) {
      if (matches_at(text.data() + position, needle)) {
        return position;
      }
    }
    return not_found;
  }
  const auto* starts = reinterpret_cast<const uint8_t*>(text.data());
  const uint8_t* ends = starts + needle.size() - 1;
  const auto first = hn::Set(tag, static_cast<uint8_t>(needle.front()));
  const auto last = hn::Set(tag, static_cast<uint8_t>(needle.back()));
  for (size_t next = 0; next < positions; next += lanes) {
    // The last block overlaps the one before it.
    const size_t block = std::min(next, positions - lanes);
    uint64_t candidates = 0;
    hn::StoreMaskBits(tag,
                      hn::And(hn::Eq(hn::LoadU(tag, starts + block), first),
                              hn::Eq(hn::LoadU(tag, ends + block), last)),
                      reinterpret_cast<uint8_t*>(&candidates));
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t position = block + std::countr_zero(candidates);
      if (matches_at(text.data() + position, needle)) {
        return position;
      }
    }
  }
  return not_found;
}

}  // namespace trawl
