#include "shell/display_text.h"

#include <fmt/core.h>
#include <langinfo.h>

#include <clocale>
#include <cwchar>
#include <optional>

namespace trawl::shell {
namespace {

struct Character {
  wchar_t code;
  size_t bytes;
};

std::optional<Character> first_character(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) {
    return Character{text[0], 1};
  }
  wchar_t code = 0;
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  return bytes <= text.size() ? std::optional(Character{code, bytes}) : std::nullopt;
}

size_t cell_count(wchar_t code) {
  const int cells = wcwidth(code);
  return cells < 0 ? 1 : static_cast<size_t>(cells);  // newer than the C library's tables
}

// Empty for a character that may be shown as it is.
std::string escape_for(wchar_t code) {
  if (code == '\n' || code == '\r' || code == '\t') {
    return code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
  }
  if (code < 0x20 || code == 0x7f) {
    return fmt::format("\\x{:02x}", static_cast<int>(code));
  }
  const bool is_control = code >= 0x80 && code < 0xa0;
  const bool breaks_or_reorders_line =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return is_control || breaks_or_reorders_line ? fmt::format("\\u{:04x}", static_cast<int>(code))
                                               : "";
}

}  // namespace

void use_utf8_locale() {
  if (!std::setlocale(LC_CTYPE, "") || std::string_view(nl_langinfo(CODESET)) != "UTF-8") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
  }
}

DisplayText DisplayText::of(std::string_view raw) {
  DisplayText shown;
  while (!raw.empty()) {
    const std::optional<Character> character = first_character(raw);
    const std::string escape = character
                                   ? escape_for(character->code)
                                   : fmt::format("\\x{:02x}", static_cast<unsigned char>(raw[0]));
    if (escape.empty()) {
      shown.text += raw.substr(0, character->bytes);
      shown.width += cell_count(character->code);
    } else {
      shown.text += escape;
      shown.width += escape.size();
    }
    raw.remove_prefix(character ? character->bytes : 1);
  }
  return shown;
}

DisplayText DisplayText::cut_to(size_t limit) const {
  if (width <= limit) {
    return *this;
  }
  size_t kept_bytes = 0;
  size_t kept_width = 0;
  while (true) {
    const Character next = first_character(std::string_view(text).substr(kept_bytes)).value();
    if (kept_width + cell_count(next.code) >= limit) {
      return {text.substr(0, kept_bytes) + "…", kept_width + 1};
    }
    kept_bytes += next.bytes;
    kept_width += cell_count(next.code);
  }
}

}  // namespace trawl::shell
