#include "storage/json/tape.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <charconv>
#include <optional>

#include "function/text_scanner.h"

namespace trawl::json {
namespace {

constexpr size_t max_depth = 64;

// The four digits after \u.
std::optional<uint32_t> take_code_unit(TextScanner& scanner) {
  const std::string_view digits = scanner.take(4);
  uint32_t unit = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), unit, 16).ptr;
  return end - digits.begin() == 4 ? std::optional(unit) : std::nullopt;
}

// What follows a backslash. Half of a surrogate pair is no character.
std::optional<uint32_t> take_escape(TextScanner& scanner) {
  const char letter = scanner.take(1)[0];
  if (const size_t brief = std::string_view("\"\\/bfnrt").find(letter); brief != SIZE_MAX) {
    return "\"\\/\b\f\n\r\t"[brief];
  }
  const std::optional<uint32_t> first = letter == 'u' ? take_code_unit(scanner) : std::nullopt;
  if (!first || !U16_IS_SURROGATE(*first)) {
    return first;
  }
  const bool is_paired = U16_IS_LEAD(*first) && scanner.accept('\\') && scanner.accept('u');
  const uint32_t second = is_paired ? take_code_unit(scanner).value_or(0) : 0;
  return U16_IS_TRAIL(second) ? std::optional<uint32_t>(U16_GET_SUPPLEMENTARY(*first, second))
                              : std::nullopt;
}

bool unescape(std::string_view& text, Arena& arena) {
  char* plain = arena.allocate(text.size());
  size_t size = 0;
  for (TextScanner scanner(text); !scanner.at_end();) {
    const std::string_view run = scanner.take(scanner.rest().find('\\'));
    size += run.copy(plain + size, run.size());
    if (scanner.accept('\\')) {
      const std::optional<uint32_t> code = take_escape(scanner);
      if (!code) {
        return false;
      }
      U8_APPEND_UNSAFE(plain, size, *code);
    }
  }
  text = {plain, size};
  return true;
}

}  // namespace

Tape::Tape(text::Chunk& chunk, AccountPtr account)
    : chunk_(chunk), string_marks_(chunk.text(), "\"\\"), nodes_(std::move(account)) {}

inline bool Tape::accept(char byte) {
  const bool is_there = next_ != end_ && *next_ == byte;
  next_ += is_there ? 1 : 0;
  return is_there;
}

inline bool Tape::accept(std::string_view word) {
  const bool is_there = std::string_view(next_, end_).starts_with(word);
  next_ += is_there ? word.size() : 0;
  return is_there;
}

inline void Tape::skip_spaces() {
  while (next_ != end_ && is_space(*next_)) {
    ++next_;
  }
}

inline bool Tape::read_digits() {
  const char* end = next_;
  while (end != end_ && is_digit(*end)) {
    ++end;
  }
  return std::exchange(next_, end) != end;
}

inline bool Tape::read_number() {
  const bool is_negative = accept('-');
  if (!accept('0') && !read_digits()) {
    return accept("Infinity") || (!is_negative && accept("NaN"));
  }
  if (accept('.') && !read_digits()) {
    return false;
  }
  if (!accept('e') && !accept('E')) {
    return true;
  }
  if (!accept('+')) {
    accept('-');
  }
  return read_digits();
}

// The opening quote has been read.
inline bool Tape::read_string(std::string_view& content) {
  const char* base = chunk_.bytes.data();
  const char* mark = base + string_marks_.next(next_ - base);
  bool has_escapes = false;
  while (end_ - mark > 1 && *mark == '\\') {
    has_escapes = true;
    mark = base + string_marks_.next(mark + 2 - base);
  }
  if (mark >= end_ || *mark != '"') {
    return false;
  }
  content = {next_, mark};
  next_ = mark + 1;
  if (has_escapes && !unescape(content, chunk_.strings)) {
    fault_ = "a string has an invalid escape or half of a surrogate pair";
    return false;
  }
  return true;
}

[[gnu::always_inline]] inline bool Tape::read_value(std::string_view key, size_t depth) {
  const char* start = next_;
  if (accept('"')) {
    Node& node = *nodes_.extend(1) = {key, {}, 1, Kind::String};
    return read_string(node.text);
  }
  if (start == end_ || *start == '{' || *start == '[') {
    return start != end_ && read_container(key, depth + 1);
  }
  Kind kind = Kind::Number;
  if (accept("null")) {
    kind = Kind::Null;
  } else if (accept("true") || accept("false")) {
    kind = Kind::Boolean;
  } else if (!read_number()) {
    return false;
  }
  nodes_.push_back({key, {start, next_}, 1, kind});
  return true;
}

bool Tape::read_container(std::string_view key, size_t depth) {
  if (depth > max_depth) {
    fault_ = "values are nested more than 64 deep";
    return false;
  }
  const char* start = next_++;
  const bool is_object = *start == '{';
  const size_t index = nodes_.size();
  nodes_.extend(1);
  for (skip_spaces(); !accept(is_object ? '}' : ']'); skip_spaces()) {
    if (nodes_.size() > index + 1 && !accept(',')) {
      return false;
    }
    skip_spaces();
    std::string_view name;
    if (is_object) {
      const bool has_name = accept('"') && read_string(name);
      skip_spaces();
      if (!has_name || !accept(':')) {
        return false;
      }
      skip_spaces();
    }
    if (!read_value(name, depth)) {
      return false;
    }
  }
  const auto extent = static_cast<uint32_t>(nodes_.size() - index);
  nodes_[index] = {key, {start, next_}, extent, is_object ? Kind::Object : Kind::List};
  return true;
}

std::string_view Tape::append(std::string_view record) {
  const size_t first = nodes_.size();
  next_ = record.begin();
  end_ = record.end();
  fault_ = "this is not valid JSON";
  if (read_value({}, 0) && next_ == end_) {
    return {};
  }
  nodes_.resize(first);
  return fault_;
}

}  // namespace trawl::json
