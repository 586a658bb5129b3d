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

// Passed by reference to inlined code only, so that it stays in registers.
struct Tape::Cursor {
  [[gnu::always_inline]] bool accept(char byte) {
    if (next == end || *next != byte) {
      return false;
    }
    ++next;
    return true;
  }

  [[gnu::always_inline]] bool accept(std::string_view word) {
    if (!std::string_view(next, end).starts_with(word)) {
      return false;
    }
    next += word.size();
    return true;
  }

  [[gnu::always_inline]] void skip_spaces() {
    while (next != end && *next <= ' ' && is_space(*next)) [[unlikely]] {
      ++next;
    }
  }

  [[gnu::always_inline]] bool accept_digits() {
    const char* first = next;
    while (next != end && is_digit(*next)) {
      ++next;
    }
    return next != first;
  }

  [[gnu::always_inline]] bool accept_number() {
    const bool is_negative = accept('-');
    if (!accept('0') && !accept_digits()) {
      return accept("Infinity") || (!is_negative && accept("NaN"));
    }
    if (accept('.') && !accept_digits()) {
      return false;
    }
    if (!accept('e') && !accept('E')) {
      return true;
    }
    if (!accept('+')) {
      accept('-');
    }
    return accept_digits();
  }

  const char* next;
  const char* end;
};

Tape::Tape(text::Chunk& chunk, AccountPtr account)
    : chunk_(chunk), string_marks_(chunk.text(), "\"\\"), nodes_(std::move(account)) {}

// The opening quote has been read.
[[gnu::always_inline]] inline bool Tape::read_string(Cursor& cursor, std::string_view& content) {
  const char* base = chunk_.bytes.data();
  const char* mark = base + string_marks_.next(cursor.next - base);
  bool has_escapes = false;
  while (cursor.end - mark > 1 && *mark == '\\') [[unlikely]] {
    has_escapes = true;
    mark = base + string_marks_.next(mark + 2 - base);
  }
  if (mark >= cursor.end || *mark != '"') {
    return false;
  }
  content = {cursor.next, mark};
  cursor.next = mark + 1;
  if (has_escapes && !unescape(content, chunk_.strings)) {
    fault_ = "a string has an invalid escape or half of a surrogate pair";
    return false;
  }
  return true;
}

[[gnu::always_inline]] inline bool Tape::read_value(Cursor& cursor, Node& node, size_t depth) {
  const char* start = cursor.next;
  node.extent = 1;
  if (cursor.accept('"')) {
    node.kind = Kind::String;
    return read_string(cursor, node.text);
  }
  if (cursor.accept('{') || cursor.accept('[')) {
    node.kind = *start == '{' ? Kind::Object : Kind::List;
    cursor.next = read_container(cursor, depth + 1);
    return cursor.next != nullptr;
  }
  if (cursor.accept_number()) {
    node.kind = Kind::Number;
  } else if (cursor.next == start && cursor.accept("null")) {
    node.kind = Kind::Null;
  } else if (cursor.next == start && (cursor.accept("true") || cursor.accept("false"))) {
    node.kind = Kind::Boolean;
  } else {
    return false;
  }
  node.text = {start, cursor.next};
  return true;
}

const char* Tape::read_container(Cursor cursor, size_t depth) {
  if (depth > max_depth) {
    fault_ = "values are nested more than 64 deep";
    return nullptr;
  }
  const char* start = cursor.next - 1;
  const bool is_object = *start == '{';
  const size_t index = nodes_.size() - 1;
  for (cursor.skip_spaces(); !cursor.accept(is_object ? '}' : ']'); cursor.skip_spaces()) {
    if (nodes_.size() > index + 1 && !cursor.accept(',')) {
      return nullptr;
    }
    cursor.skip_spaces();
    Node& node = *nodes_.extend(1);
    node.key = {};
    if (is_object) {
      const bool has_key = cursor.accept('"') && read_string(cursor, node.key);
      cursor.skip_spaces();
      if (!has_key || !cursor.accept(':')) {
        return nullptr;
      }
      cursor.skip_spaces();
    }
    if (!read_value(cursor, node, depth)) {
      return nullptr;
    }
  }
  nodes_[index].text = {start, cursor.next};
  nodes_[index].extent = static_cast<uint32_t>(nodes_.size() - index);
  return cursor.next;
}

std::string_view Tape::append(std::string_view record) {
  const size_t first = nodes_.size();
  Cursor cursor{record.begin(), record.end()};
  fault_ = "this is not valid JSON";
  nodes_.push_back({});
  if (read_value(cursor, nodes_[first], 0) && cursor.next == cursor.end) {
    return {};
  }
  nodes_.resize(first);
  return fault_;
}

}  // namespace trawl::json
