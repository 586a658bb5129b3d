// The parser's place in a statement. A `text` below is a keyword in lower case or a symbol, and
// never matches a string or a quoted name.

#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "sql/lexer.h"
#include "sql/syntax.h"

namespace trawl::syntax {

class TokenStream {
 public:
  explicit TokenStream(std::string_view sql);

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }
  const Token& take();
  size_t offset() const { return peek().offset; }
  // From `start` to the end of the last token taken.
  std::string_view text_since(size_t start) const;

  bool at(std::string_view text, size_t ahead = 0) const;
  bool at(TokenKind kind, size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool at_any(std::initializer_list<std::string_view> texts, size_t ahead = 0) const;
  bool at_name(size_t ahead = 0) const;
  // A name or any keyword, as may follow AS or a dot.
  bool at_label(size_t ahead = 0) const;
  // At psycopg's %s or %(name)s. An operator directly before it is part of the same token.
  bool at_percent_placeholder() const;
  // How far ahead the token after the match of the "(" at `ahead` is.
  size_t after_parentheses(size_t ahead) const;

  bool accept(std::string_view text);
  // Takes all of them or none.
  bool accept_phrase(std::initializer_list<std::string_view> texts);
  void expect(std::string_view text);
  void expect_end();

  Name take_name(std::string_view what);
  Name take_label();
  QualifiedName take_qualified_name(std::string_view what);
  std::vector<Name> take_column_list();  // `(a, b)`, or nothing
  std::string take_string(std::string_view what);
  int64_t take_integer();
  size_t take_parameter();
  // For texts that share their parameters: `?` counts on from those of `earlier`.
  void continue_parameters(const TokenStream& earlier) {
    parameter_count_ = earlier.parameter_count_;
    positional_parameters_ = earlier.positional_parameters_;
  }
  size_t parameter_count() const { return parameter_count_; }

  // Counts a level: call it when a loop puts a node on top of all that was parsed within the
  // innermost Nesting, as in `a + b + c`.
  void wrap();

  // A syntax error at the next token.
  [[noreturn]] void fail(std::string_view expected) const;
  [[noreturn]] void fail_unsupported(std::string_view feature, std::string hint = {}) const;

 private:
  friend class Nesting;

  std::string_view sql_;
  std::vector<Token> tokens_;    // the last is End
  std::vector<size_t> closers_;  // for each "(", the index of its ")"
  size_t position_ = 0;
  size_t parameter_count_ = 0;
  bool positional_parameters_ = false;
  size_t depth_ = 0;    // of the node being parsed
  size_t deepest_ = 0;  // of any node below it
};

// Keeps the tree within max_syntax_depth. One lives in each rule that recurses.
class Nesting {
 public:
  explicit Nesting(TokenStream& tokens);
  ~Nesting();
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  TokenStream& tokens_;
  size_t deepest_outside_;
};

}  // namespace trawl::syntax
