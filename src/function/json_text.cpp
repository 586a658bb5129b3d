#include "function/json_text.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace trawl {
namespace {

constexpr size_t most_depth = 1000;
constexpr std::string_view escapes = "\"\\/bfnrt";
constexpr std::string_view escaped = "\"\\/\b\f\n\r\t";

// The four digits after \u.
std::optional<char16_t> code_unit(std::string_view text) {
  uint16_t unit = 0;
  const char* end = text.data() + std::min<size_t>(text.size(), 4);
  const bool is_whole = text.size() >= 4 && std::from_chars(text.data(), end, unit, 16).ptr == end;
  return is_whole ? std::optional<char16_t>(unit) : std::nullopt;
}

// Each skip function returns false, somewhere within, if the text is not what it skips.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  void skip_any(std::string_view characters) {
    while (accept_one_of(characters)) {
    }
  }
  void skip_space() { skip_any(" \t\n\r"); }

  bool skip_value(size_t depth = 0) {
    if (accept("{")) {
      return skip_items("}", depth + 1);
    }
    if (accept("[")) {
      return skip_items("]", depth + 1);
    }
    return rest_.starts_with('"')
               ? skip_string()
               : accept("true") || accept("false") || accept("null") || skip_number();
  }

 private:
  bool accept(std::string_view word) {
    const bool is_next = rest_.starts_with(word);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  bool accept_one_of(std::string_view characters) {
    const bool is_next = !rest_.empty() && std::ranges::count(characters, rest_.front()) > 0;
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  bool accept_between_spaces(std::string_view sign) {
    skip_space();
    const bool is_next = accept(sign);
    skip_space();
    return is_next;
  }

  bool skip_items(std::string_view closer, size_t depth) {
    skip_space();
    if (depth > most_depth || accept(closer)) {
      return depth <= most_depth;
    }
    do {
      if ((closer == "}" && !(skip_string() && accept_between_spaces(":"))) || !skip_value(depth)) {
        return false;
      }
    } while (accept_between_spaces(","));
    return accept(closer);
  }

  bool skip_string() {
    if (!accept("\"")) {
      return false;
    }
    while (!rest_.empty() && static_cast<unsigned char>(rest_.front()) >= ' ') {
      const char next = rest_.front();
      rest_.remove_prefix(1);
      if (next == '"') {
        return true;
      }
      if (next == '\\' && !accept_one_of(escapes) && !(accept("u") && code_unit(rest_))) {
        return false;
      }
    }
    return false;
  }

  bool skip_digits() {
    const size_t before = rest_.size();
    skip_any("0123456789");
    return rest_.size() < before;
  }

  bool skip_number() {
    accept("-");
    if (!(accept("0") || skip_digits()) || (accept(".") && !skip_digits())) {
      return false;
    }
    if (!accept_one_of("eE")) {
      return true;
    }
    accept_one_of("+-");
    return skip_digits();
  }

  std::string_view rest_;
};

std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\\u")) {
      // Two units may make one character. A lone half becomes U+FFFD.
      icu::UnicodeString units;
      for (; text.starts_with("\\u"); text.remove_prefix(6)) {
        units.append(code_unit(text.substr(2)).value_or(0));
      }
      units.toUTF8String(plain);
    } else if (text.front() == '\\') {
      plain += escaped[escapes.find(text[1])];
      text.remove_prefix(2);
    } else {
      const std::string_view run = text.substr(0, text.find('\\'));
      plain += run;
      text.remove_prefix(run.size());
    }
  }
  return plain;
}

}  // namespace

std::optional<JsonText> JsonText::try_parse(std::string_view text) {
  Scanner scanner(text);
  scanner.skip_space();
  text = scanner.rest();
  const bool is_value = scanner.skip_value();
  text.remove_suffix(scanner.rest().size());
  scanner.skip_space();
  return is_value && scanner.rest().empty() ? std::optional(JsonText(text)) : std::nullopt;
}

JsonText JsonText::parse(std::string_view text) {
  if (const std::optional<JsonText> value = try_parse(text)) {
    return *value;
  }
  Scanner scanner(text);
  scanner.skip_space();
  scanner.skip_value();
  throw error(sqlstate::invalid_text_representation, "invalid JSON near byte {} of {}",
              text.size() - scanner.rest().size() + 1, text.size())
      .with_hint("json_valid() tells which texts are JSON.");
}

std::string_view JsonText::kind() const {
  constexpr std::pair<char, std::string_view> kinds[] = {
      {'{', "object"},  {'[', "array"},   {'"', "string"},
      {'t', "boolean"}, {'f', "boolean"}, {'n', "null"},
  };
  for (const auto& [first, kind] : kinds) {
    if (text_.front() == first) {
      return kind;
    }
  }
  return "number";
}

std::optional<std::string> JsonText::unquoted() const {
  if (text_.front() == '"') {
    return unescape(text_.substr(1, text_.size() - 2));
  }
  return text_ == "null" ? std::nullopt : std::optional<std::string>(text_);
}

std::vector<JsonText> JsonText::parts() const {
  std::vector<JsonText> parts;
  Scanner scanner(text_.substr(1, text_.size() - 2));
  for (scanner.skip_space(); !scanner.rest().empty(); scanner.skip_any(" \t\n\r,:")) {
    const std::string_view start = scanner.rest();
    scanner.skip_value();
    parts.push_back(JsonText(start.substr(0, start.size() - scanner.rest().size())));
  }
  return parts;
}

std::optional<JsonText> JsonText::member(std::string_view key) const {
  const std::vector<JsonText> all = text_.front() == '{' ? parts() : std::vector<JsonText>();
  for (size_t end = all.size(); end > 0; end -= 2) {
    if (all[end - 2].unquoted() == key) {
      return all[end - 1];
    }
  }
  return std::nullopt;
}

std::optional<JsonText> JsonText::element(int64_t index) const {
  const std::vector<JsonText> all = text_.front() == '[' ? parts() : std::vector<JsonText>();
  index += index < 0 ? std::ssize(all) : 0;
  return index >= 0 && index < std::ssize(all) ? std::optional(all[index]) : std::nullopt;
}

}  // namespace trawl
