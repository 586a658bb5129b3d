#include "function/like_pattern.h"

#include "function/characters.h"
#include "function/substring_search.h"

namespace trawl {
namespace {

bool drop_characters(std::string_view& text, size_t count) {
  for (; count > 0 && !text.empty(); --count) {
    text.remove_prefix(next_character(text, 0));
  }
  return count == 0;
}

}  // namespace

std::optional<LikePattern> LikePattern::compile(std::string_view pattern, std::string_view escape) {
  LikePattern compiled;
  compiled.segments_.emplace_back();
  bool escaped = false;
  while (!pattern.empty()) {
    const std::string_view character = pattern.substr(0, next_character(pattern, 0));
    pattern.remove_prefix(character.size());
    Segment& segment = compiled.segments_.back();
    if (!escaped && character == escape) {
      escaped = true;
    } else if (!escaped && character == "%") {
      compiled.segments_.emplace_back();
    } else if (!escaped && character == "_") {
      if (!segment.pieces.back().literal.empty()) {
        segment.pieces.emplace_back();
      }
      ++segment.pieces.back().skipped;
      ++segment.characters;
    } else {
      segment.pieces.back().literal += character;
      ++segment.characters;
      escaped = false;
    }
  }
  if (const Piece& first = compiled.segments_[0].pieces[0]; first.skipped == 0) {
    const size_t known = std::min<size_t>(first.literal.size(), 4);
    compiled.head_ = StringView(first.literal).head();
    compiled.head_mask_ = ((uint64_t{1} << (8 * known)) - 1) << 32U;
  }
  return escaped ? std::nullopt : std::optional(std::move(compiled));
}

bool LikePattern::Segment::match_start(std::string_view& text, size_t first_piece) const {
  for (const Piece& piece : std::span(pieces).subspan(first_piece)) {
    if (!drop_characters(text, piece.skipped) || !text.starts_with(piece.literal)) {
      return false;
    }
    text.remove_prefix(piece.literal.size());
  }
  return true;
}

bool LikePattern::Segment::match_earliest(std::string_view& text) const {
  const Piece& first = pieces.front();
  if (!drop_characters(text, first.skipped)) {
    return false;
  }
  for (size_t found = 0; (found = find_substring(text, first.literal)) != std::string_view::npos;
       text.remove_prefix(found + 1)) {
    std::string_view rest = text.substr(found + first.literal.size());
    if (match_start(rest, 1)) {
      text = rest;
      return true;
    }
  }
  return false;
}

bool LikePattern::Segment::matches_end(std::string_view text) const {
  if (pieces.size() == 1 && pieces[0].skipped == 0) {
    return text.ends_with(pieces[0].literal);
  }
  size_t start = text.size();
  for (size_t seen = 0; seen < characters && start > 0;) {
    seen += is_continuation_byte(text[--start]) ? 0 : 1;
  }
  text.remove_prefix(start);
  return match_start(text) && text.empty();
}

bool LikePattern::matches(std::string_view text) const {
  if (segments_.front().characters > 0 && !segments_.front().match_start(text)) {
    return false;
  }
  const auto last = segments_.end() - 1;
  if (last == segments_.begin()) {
    return text.empty();
  }
  for (auto segment = segments_.begin() + 1; segment != last; ++segment) {
    if (!segment->match_earliest(text)) {
      return false;
    }
  }
  return last->matches_end(text);
}

}  // namespace trawl
