// Text as a terminal shows it: on one line, in so many cells, and unable to control the terminal.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace trawl::shell {

// Makes the C library read characters as UTF-8 whatever the user's locale, as line editing and all
// of this file need. Call it first.
void use_utf8_locale();

struct DisplayText {
  // Spells out control characters, direction overrides and bytes that are not UTF-8: \n, \x1b.
  static DisplayText of(std::string_view raw);

  // Ends in an ellipsis if it had to be shortened. `limit` is at least 1.
  DisplayText cut_to(size_t limit) const;

  std::string text;
  size_t width = 0;
};

}  // namespace trawl::shell
