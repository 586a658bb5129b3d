#include "sql/lexer.h"

#include <algorithm>
#include <array>
#include <limits>

namespace trawl::syntax {
namespace {

using namespace std::string_view_literals;

// Fewer than PostgreSQL's: files have columns called `user` and `check`.
constexpr std::array reserved_words{
    "all"sv,       "and"sv,       "any"sv,    "array"sv,    "as"sv,       "asc"sv,
    "between"sv,   "both"sv,      "case"sv,   "cast"sv,     "collate"sv,  "create"sv,
    "cross"sv,     "default"sv,   "desc"sv,   "distinct"sv, "else"sv,     "end"sv,
    "except"sv,    "false"sv,     "fetch"sv,  "for"sv,      "from"sv,     "full"sv,
    "group"sv,     "having"sv,    "ilike"sv,  "in"sv,       "inner"sv,    "intersect"sv,
    "into"sv,      "is"sv,        "isnull"sv, "join"sv,     "lateral"sv,  "leading"sv,
    "left"sv,      "like"sv,      "limit"sv,  "natural"sv,  "not"sv,      "notnull"sv,
    "null"sv,      "offset"sv,    "on"sv,     "or"sv,       "order"sv,    "outer"sv,
    "qualify"sv,   "returning"sv, "right"sv,  "select"sv,   "similar"sv,  "some"sv,
    "symmetric"sv, "table"sv,     "then"sv,   "to"sv,       "trailing"sv, "true"sv,
    "union"sv,     "using"sv,     "when"sv,   "where"sv,    "window"sv,   "with"sv};
static_assert(std::is_sorted(reserved_words.begin(), reserved_words.end()));

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool starts_word(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool continues_word(char c) {
  return starts_word(c) || is_digit(c) || c == '$';
}

bool is_operator_character(char c) {
  return "+-*/<>=~!@#%^&|"sv.find(c) != std::string_view::npos;
}

// 16 or more if `c` is no digit.
unsigned digit_value(char c) {
  if (is_digit(c)) {
    return c - '0';
  }
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : 16;
}

unsigned radix_of_prefix(char c) {
  switch (to_lower(c)) {
    case 'x':
      return 16;
    case 'o':
      return 8;
    case 'b':
      return 2;
    default:
      return 0;
  }
}

void append_utf8(std::string& text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80 >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
}

void reject(Token& token, TokenKind kind, std::string_view reason) {
  token.kind = kind;
  token.value = reason;
}

}  // namespace

Token Lexer::next() {
  Token token;
  if (skip_blanks_and_comments(token) && !at_end()) {
    read(token);
  }
  token.text = sql_.substr(token.offset, position_ - token.offset);
  return token;
}

bool Lexer::skip_blanks_and_comments(Token& token) {
  while (true) {
    token.offset = position_;
    if (is_blank(peek())) {
      ++position_;
    } else if (peek() == '-' && peek(1) == '-') {
      position_ = std::min(sql_.find_first_of("\r\n", position_), sql_.size());
    } else if (peek() == '/' && peek(1) == '*') {
      if (!skip_block_comment()) {
        reject(token, TokenKind::Unclosed, "unterminated /* comment");
        return false;
      }
      if (sql_[token.offset + 2] == '+') {
        token.hints = sql_.substr(token.offset + 3, position_ - token.offset - 5);
      }
    } else {
      return true;
    }
  }
}

bool Lexer::skip_block_comment() {
  size_t depth = 0;
  while (!at_end()) {
    if (peek() == '/' && peek(1) == '*') {
      position_ += 2;
      ++depth;
    } else if (peek() == '*' && peek(1) == '/') {
      position_ += 2;
      if (--depth == 0) {
        return true;
      }
    } else {
      ++position_;
    }
  }
  return false;
}

// Two strings with only blanks and a line break between them are one string.
bool Lexer::skip_to_string_continuation() {
  size_t ahead = 0;
  bool line_break = false;
  for (; is_blank(peek(ahead)); ++ahead) {
    line_break |= peek(ahead) == '\n';
  }
  if (!line_break || peek(ahead) != '\'') {
    return false;
  }
  position_ += ahead + 1;
  return true;
}

void Lexer::read(Token& token) {
  const char first = peek();
  if (to_lower(first) == 'e' && peek(1) == '\'') {
    read_escape_string(token);
  } else if (to_lower(first) == 'x' && peek(1) == '\'') {
    ++position_;
    read_quoted(token, TokenKind::Bytes);
  } else if (starts_word(first)) {
    read_word(token);
  } else if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    read_number(token);
  } else if (first == '\'') {
    read_quoted(token, TokenKind::String);
  } else if (first == '"') {
    read_quoted(token, TokenKind::QuotedName);
  } else if (first == '$') {
    read_dollar(token);
  } else if (is_operator_character(first)) {
    read_operator(token);
  } else {
    read_punctuation(token);
  }
}

void Lexer::read_word(Token& token) {
  token.kind = TokenKind::Word;
  const size_t start = position_;
  while (continues_word(peek())) {
    ++position_;
  }
  token.value = sql_.substr(start, position_ - start);
  for (char& character : token.value) {
    character = to_lower(character);
  }
  // Most steps are decided by the first letter, without a call.
  const auto is_before = [](std::string_view left, std::string_view right) {
    return left[0] != right[0] ? static_cast<uint8_t>(left[0]) < static_cast<uint8_t>(right[0])
                               : left < right;
  };
  token.reserved = std::binary_search(reserved_words.begin(), reserved_words.end(),
                                      std::string_view(token.value), is_before);
}

void Lexer::read_number(Token& token) {
  token.kind = TokenKind::Number;
  const unsigned radix = peek() == '0' ? radix_of_prefix(peek(1)) : 0;
  if (radix != 0 && digit_value(peek(2)) < radix) {
    read_radix_number(token, radix);
  } else {
    read_digits(token.value);
    if (peek() == '.') {
      token.value += sql_[position_++];
      read_digits(token.value);
    }
    const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (to_lower(peek()) == 'e' && is_digit(peek(1 + sign))) {
      token.value += sql_.substr(position_, 1 + sign);
      position_ += 1 + sign;
      read_digits(token.value);
    }
  }
  if (continues_word(peek())) {
    reject(token, TokenKind::Invalid, "trailing junk after numeric literal");
  }
}

void Lexer::read_digits(std::string& digits) {
  while (is_digit(peek())) {
    digits += peek();
    position_ += peek(1) == '_' && is_digit(peek(2)) ? 2 : 1;
  }
}

void Lexer::read_radix_number(Token& token, unsigned radix) {
  position_ += 2;
  uint64_t number = 0;
  bool overflow = false;
  while (digit_value(peek()) < radix) {
    overflow |= number > std::numeric_limits<uint64_t>::max() / radix;
    number = number * radix + digit_value(peek());
    position_ += peek(1) == '_' && digit_value(peek(2)) < radix ? 2 : 1;
  }
  token.value = std::to_string(number);
  if (overflow) {
    reject(token, TokenKind::Invalid, "numeric literal has more than 64 bits");
  }
}

void Lexer::read_quoted(Token& token, TokenKind kind) {
  token.kind = kind;
  const bool name = kind == TokenKind::QuotedName;
  const char quote = sql_[position_++];
  while (true) {
    const size_t close = sql_.find(quote, position_);
    if (close == std::string_view::npos) {
      position_ = sql_.size();
      reject(token, TokenKind::Unclosed,
             name ? "unterminated quoted identifier" : "unterminated quoted string");
      return;
    }
    token.value += sql_.substr(position_, close - position_);
    position_ = close + 1;
    if (peek() == quote) {
      token.value += sql_[position_++];
    } else if (name || !skip_to_string_continuation()) {
      break;
    }
  }
  if (name && token.value.empty()) {
    reject(token, TokenKind::Invalid, "zero-length delimited identifier");
  }
}

void Lexer::read_escape_string(Token& token) {
  token.kind = TokenKind::String;
  position_ += 2;
  bool valid = true;
  while (!at_end()) {
    const char c = sql_[position_++];
    if (c == '\\' && !at_end()) {
      valid &= read_escape(token.value);
    } else if (c != '\'') {
      token.value += c;
    } else if (peek() == '\'') {
      token.value += sql_[position_++];
    } else if (!skip_to_string_continuation()) {
      if (!valid) {
        reject(token, TokenKind::Invalid, "invalid Unicode escape");
      }
      return;
    }
  }
  reject(token, TokenKind::Unclosed, "unterminated quoted string");
}

bool Lexer::read_escape(std::string& text) {
  if (digit_value(peek()) < 8) {
    text += static_cast<char>(read_code(8, 3));
    return true;
  }
  const char letter = sql_[position_++];
  if (letter == 'u' || letter == 'U') {
    return read_unicode_escape(text, letter == 'u' ? 4 : 8);
  }
  if (letter == 'x' && digit_value(peek()) < 16) {
    text += static_cast<char>(read_code(16, 2));
    return true;
  }
  const size_t control = "bfnrtv"sv.find(letter);
  text += control == std::string_view::npos ? letter : "\b\f\n\r\t\v"[control];
  return true;
}

bool Lexer::read_unicode_escape(std::string& text, size_t digits) {
  const size_t start = position_;
  uint32_t code = read_code(16, digits);
  if (position_ - start != digits) {
    return false;
  }
  if (code >= 0xD800 && code < 0xDC00 && peek() == '\\' && peek(1) == 'u') {
    position_ += 2;
    const uint32_t low = read_code(16, 4);
    if (low < 0xDC00 || low >= 0xE000) {
      return false;
    }
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
  }
  if (code == 0 || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
    return false;
  }
  append_utf8(text, code);
  return true;
}

uint32_t Lexer::read_code(unsigned radix, size_t most_digits) {
  uint32_t code = 0;
  for (; most_digits > 0 && digit_value(peek()) < radix; --most_digits) {
    code = code * radix + digit_value(sql_[position_++]);
  }
  return code;
}

// `$1`, or a string between two `$tag$`.
void Lexer::read_dollar(Token& token) {
  ++position_;
  if (is_digit(peek())) {
    token.kind = TokenKind::Parameter;
    read_digits(token.value);
    return;
  }
  while (starts_word(peek()) || is_digit(peek())) {
    ++position_;
  }
  if (peek() != '$') {
    reject(token, TokenKind::Invalid, "a parameter is written $1 or ?");
    return;
  }
  ++position_;
  const std::string_view tag = sql_.substr(token.offset, position_ - token.offset);
  const size_t close = sql_.find(tag, position_);
  if (close == std::string_view::npos) {
    position_ = sql_.size();
    reject(token, TokenKind::Unclosed, "unterminated dollar-quoted string");
    return;
  }
  token.kind = TokenKind::String;
  token.value = sql_.substr(position_, close - position_);
  position_ = close + tag.size();
}

void Lexer::read_operator(Token& token) {
  constexpr size_t longest_operator = 63;
  const auto starts_comment = [&](size_t ahead) {
    return (peek(ahead) == '-' && peek(ahead + 1) == '-') ||
           (peek(ahead) == '/' && peek(ahead + 1) == '*');
  };
  size_t length = 1;
  while (length < longest_operator && is_operator_character(peek(length)) &&
         !starts_comment(length)) {
    ++length;
  }
  std::string_view symbol = sql_.substr(position_, length);
  // In `a<=-1` the sign belongs to the number.
  if (symbol.find_first_of("~!@#%^&|") == std::string_view::npos) {
    while (symbol.size() > 1 && (symbol.back() == '+' || symbol.back() == '-')) {
      symbol.remove_suffix(1);
    }
  }
  position_ += symbol.size();
  token.kind = symbol == "=>" ? TokenKind::Punctuation : TokenKind::Operator;
  token.value = symbol == "!=" ? "<>" : symbol;
}

void Lexer::read_punctuation(Token& token) {
  const char first = sql_[position_++];
  if (first == '?') {
    token.kind = TokenKind::Parameter;
  } else if ("()[]{},;.:"sv.find(first) == std::string_view::npos) {
    reject(token, TokenKind::Invalid,
           first == '`' ? "names are quoted with \", not with `" : "unexpected character");
  } else {
    token.kind = TokenKind::Punctuation;
    token.value = first;
    if (first == ':' && (peek() == ':' || peek() == '=')) {
      token.value += sql_[position_++];
    }
  }
}

}  // namespace trawl::syntax
