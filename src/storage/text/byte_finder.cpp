#include "storage/text/byte_finder.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/text/byte_finder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::text::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<uint8_t, Buffer::padding>;

void mark_bytes(std::string_view text, std::string_view wanted, uint8_t* bits) {
  const Bytes d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t i = 0; i < text.size(); i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, bytes + i);
    auto found = hn::FirstN(d, 0);
    for (const char byte : wanted) {
      found = hn::Or(found, hn::Eq(block, hn::Set(d, static_cast<uint8_t>(byte))));
    }
    if (hn::Lanes(d) >= 8) {
      hn::StoreMaskBits(d, found, bits + (i / 8));
    } else {
      uint8_t few[8] = {};
      hn::StoreMaskBits(d, found, few);
      bits[i / 8] = (i % 8 == 0 ? 0 : bits[i / 8]) | (few[0] << (i % 8));
    }
  }
}

size_t count_breaks(std::string_view text) {
  const Bytes d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto feed = hn::Set(d, '\n');
  size_t count = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) < text.size(); i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, bytes + i);
    const auto lone_returns =
        hn::AndNot(hn::Eq(hn::LoadU(d, bytes + i + 1), feed), hn::Eq(block, hn::Set(d, '\r')));
    count += hn::CountTrue(d, hn::Or(hn::Eq(block, feed), lone_returns));
  }
  for (; i < text.size(); ++i) {
    count += is_line_break(text[i]) && !text.substr(i).starts_with("\r\n") ? 1 : 0;
  }
  return count;
}

}  // namespace
}  // namespace trawl::text::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl::text {

HWY_EXPORT(mark_bytes);
HWY_EXPORT(count_breaks);

ByteFinder::ByteFinder(std::string_view text, std::string_view wanted)
    : bits_((text.size() / 8) + 1) {
  bits_[text.size() / 8] = 0;
  HWY_DYNAMIC_DISPATCH(mark_bytes)(text, wanted, bits_.data());
  bits_[text.size() / 8] |= 1U << (text.size() % 8);
}

size_t count_line_breaks(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(count_breaks)(text);
}

}  // namespace trawl::text
#endif
