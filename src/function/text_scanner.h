// What the parsers of values' text forms have in common.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trawl {

enum class Fault : uint8_t { Malformed, OutOfRange };

// A value, or why there is none. Conversions do not throw, so that TRY_CAST is fast on dirty data.
template <class T>
struct Converted {
  Converted(T value) : value(std::move(value)) {}  // NOLINT(google-explicit-constructor)
  Converted(Fault fault) : fault(fault) {}         // NOLINT(google-explicit-constructor)

  T value{};
  std::optional<Fault> fault;
};

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

constexpr char ascii_upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c;
}

constexpr bool is_letter(char c) {
  return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

inline bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

constexpr std::string_view trim_spaces(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

// The value of a run of digits. It stops growing above 10^17, which no caller finds in range.
constexpr int64_t digits_value(std::string_view digits) {
  int64_t value = 0;
  for (const char digit : digits) {
    value = std::min<int64_t>((value * 10) + (digit - '0'), 100'000'000'000'000'000);
  }
  return value;
}

class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  // NUL at the end.
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <class Test>
  std::string_view take_while(Test test, size_t most = SIZE_MAX) {
    size_t count = 0;
    while (count < std::min(most, rest_.size()) && test(rest_[count])) {
      ++count;
    }
    return take(count);
  }
  bool accept(char c) { return peek() == c && !take(1).empty(); }
  // In any letter case.
  bool accept(std::string_view word) {
    return equal_ignoring_case(rest_.substr(0, word.size()), word) && !take(word.size()).empty();
  }
  // -1 or 1
  int take_sign() { return !accept('+') && accept('-') ? -1 : 1; }
  std::string_view take_digits(size_t most = SIZE_MAX) { return take_while(is_digit, most); }
  void skip_spaces() { take_while(is_space); }

 private:
  std::string_view rest_;
};

}  // namespace trawl
