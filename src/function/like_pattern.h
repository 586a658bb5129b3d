#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "column/physical.h"

namespace trawl {

// A LIKE pattern, cut at each % into segments. The first must start the text and the last end it;
// for each of the others the earliest match is as good as any, so nothing is ever retried.
class LikePattern {
 public:
  // The escape is one character, or empty for none. Empty if the pattern ends with it.
  static std::optional<LikePattern> compile(std::string_view pattern, std::string_view escape);

  bool matches(const StringView& string) const {
    // Most rows fail a pattern with a prefix on the bytes that the view holds.
    return ((string.head() ^ head_) & head_mask_) == 0 && matches(string.text());
  }
  bool matches(std::string_view text) const;

 private:
  struct Piece {
    size_t skipped = 0;  // characters, one for each _ before the literal
    std::string literal;
  };

  struct Segment {
    std::vector<Piece> pieces = std::vector<Piece>(1);
    size_t characters = 0;

    // Each removes what it matched, and all before it, from `text`.
    bool match_start(std::string_view& text, size_t first_piece = 0) const;
    bool match_earliest(std::string_view& text) const;

    bool matches_end(std::string_view text) const;
  };

  std::vector<Segment> segments_;
  uint64_t head_ = 0;
  uint64_t head_mask_ = 0;
};

}  // namespace trawl
