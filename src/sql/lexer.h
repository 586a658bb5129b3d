// Cuts SQL text into tokens by PostgreSQL's rules, except that `?` is a parameter and no operator.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace trawl::syntax {

enum class TokenKind : uint8_t {
  Word,  // a name or a keyword
  QuotedName,
  String,
  Bytes,  // X'00ff'
  Number,
  Parameter,
  Operator,
  Punctuation,
  Invalid,   // `value` says what is wrong
  Unclosed,  // a string, name or comment that runs to the end of the text; `value` says which
  End,
};

struct Token {
  TokenKind kind = TokenKind::End;
  bool reserved = false;  // a Word that cannot be a name
  size_t offset = 0;
  std::string_view text;  // as written
  // A word in lower case, a string or name with its escapes resolved, a number without underscores,
  // a parameter's digits, a symbol.
  std::string value;
  std::string_view hints;  // the inside of a /*+ .. */ comment just before the token
};

// Reports bad input as tokens, so that a script can be split past it. `sql` must outlive them.
class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {}

  Token next();

 private:
  char peek(size_t ahead = 0) const {
    return position_ + ahead < sql_.size() ? sql_[position_ + ahead] : '\0';
  }
  bool at_end() const { return position_ >= sql_.size(); }

  bool skip_blanks_and_comments(Token& token);
  bool skip_block_comment();
  bool skip_to_string_continuation();
  void read(Token& token);
  void read_word(Token& token);
  void read_number(Token& token);
  void read_digits(std::string& digits);
  void read_radix_number(Token& token, unsigned radix);
  void read_quoted(Token& token, TokenKind kind);
  void read_escape_string(Token& token);
  bool read_escape(std::string& text);
  bool read_unicode_escape(std::string& text, size_t digits);
  uint32_t read_code(unsigned radix, size_t most_digits);
  void read_dollar(Token& token);
  void read_operator(Token& token);
  void read_punctuation(Token& token);

  std::string_view sql_;
  size_t position_ = 0;
};

}  // namespace trawl::syntax
