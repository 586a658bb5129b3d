#include "index/text/text_segment.h"

#include "index/sections.h"

namespace trawl::indexing {
namespace {

std::string_view take_text(std::span<const std::byte>& rest) {
  const std::span<const std::byte> text = take_bytes(rest, take_varint(rest));
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

}  // namespace

uint64_t TermGroup::head_of(std::string_view term) {
  uint64_t head = 0;
  std::copy_n(term.data(), std::min(term.size(), sizeof(head)), reinterpret_cast<char*>(&head));
  return __builtin_bswap64(head);
}

TextSegment::TextSegment(std::span<const std::byte> bytes)
    : counts_(take_section<TextSegmentCounts>(bytes, 1)[0]),
      lengths_(take_section<uint16_t>(bytes, counts_.entries)),
      long_lengths_(take_section<LongLength>(bytes, counts_.long_lengths)),
      groups_(
          take_section<TermGroup>(bytes, ceil_divide<uint64_t>(counts_.terms, TermGroup::size))),
      terms_(take_section<std::byte>(bytes, counts_.term_bytes)),
      postings_(take_section<std::byte>(bytes, counts_.posting_bytes)),
      positions_(take_section<std::byte>(bytes, counts_.position_bytes)) {
  require_sound(std::ranges::all_of(groups_, [&](const TermGroup& group) {
    return group.terms < terms_.size() && group.postings < postings_.size() &&
           group.positions <= positions_.size();
  }));
  check_lengths();
}

// Scores, and the bounds that searches prune by, are positive only if the totals are true.
void TextSegment::check_lengths() const {
  uint64_t documents = 0;
  uint64_t words = 0;
  for (const uint16_t length : lengths_) {
    documents += length != null_length ? 1 : 0;
    words += length < long_length ? length : 0;
  }
  for (const LongLength& entry : long_lengths_) {
    words += entry.length;
  }
  require_sound(documents == counts_.documents && words == counts_.words &&
                counts_.terms <= terms_.size());
}

uint32_t TextSegment::find_long_length(Entry entry) const {
  const auto found = std::ranges::lower_bound(long_lengths_, entry, {}, &LongLength::entry);
  require_sound(found != long_lengths_.end() && found->entry == entry);
  return found->length;
}

// The last group that does not start above the term, or else the first.
size_t TextSegment::group_of(std::string_view term) const {
  const uint64_t head = TermGroup::head_of(term);
  const auto after = std::ranges::partition_point(groups_, [&](const TermGroup& group) {
    if (group.head != head) {
      return group.head < head;
    }
    auto rest = terms_.subspan(group.terms + 1);  // a first term shares nothing
    return take_text(rest) <= term;
  });
  return std::max<size_t>(after - groups_.begin(), 1) - 1;
}

void TextSegment::for_each_term(
    std::string_view first,
    const std::function<bool(std::string_view, const Postings&)>& visit) const {
  if (groups_.empty()) {
    return;
  }
  const size_t group = group_of(first);
  auto terms = terms_.subspan(groups_[group].terms);
  auto bytes = postings_.subspan(groups_[group].postings);
  auto positions = positions_.subspan(groups_[group].positions);
  std::string term;
  bool has_begun = false;
  for (size_t number = group * TermGroup::size; number < counts_.terms; ++number) {
    const uint64_t shared = take_varint(terms);
    require_sound(shared <= term.size());
    term.resize(shared);
    term += take_text(terms);
    const uint64_t count = take_varint(terms);
    const Postings postings{static_cast<uint32_t>(count), static_cast<Entry>(counts_.entries),
                            take_bytes(bytes, take_varint(terms)),
                            take_bytes(positions, take_varint(terms))};
    require_sound(
        count <= counts_.documents &&
        (count <= block_entries || postings.block_count() * sizeof(Skip) <= postings.bytes.size()));
    has_begun = has_begun || term >= first;
    if (has_begun && !visit(term, postings)) {
      return;
    }
  }
}

Postings TextSegment::find(std::string_view term) const {
  Postings found;
  for_each_term(term, [&](std::string_view met, const Postings& postings) {
    found = met == term ? postings : Postings();
    return false;
  });
  return found;
}

}  // namespace trawl::indexing
