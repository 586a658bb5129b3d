#include "sql/token_stream.h"

#include <charconv>

#include "base/error.h"
#include "base/utf8.h"
#include "sql/parser.h"
#include "sql/secrets.h"

namespace trawl::syntax {
namespace {

constexpr int64_t max_parameters = 65535;
// Tokens and trees take many times the text, and are not charged to memory_limit.
constexpr size_t max_statement_megabytes = 64;

std::optional<int64_t> read_integer(std::string_view digits) {
  int64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

void check_token(const Token& token) {
  if (token.kind == TokenKind::Invalid || token.kind == TokenKind::Unclosed) {
    throw error(sqlstate::syntax_error, "{}", token.value).at(token.offset);
  }
  if (token.kind == TokenKind::String && !is_valid_utf8(token.value)) {
    throw error(sqlstate::invalid_encoding, "the string is not valid UTF-8").at(token.offset);
  }
}

}  // namespace

TokenStream::TokenStream(std::string_view sql) : sql_(sql) {
  if (sql.size() > max_statement_megabytes << 20U) {
    throw error(sqlstate::limit_exceeded, "the statement is longer than {} MB",
                max_statement_megabytes)
        .with_hint("Pass large values as parameters, or read them from a file.");
  }
  if (!is_valid_utf8(sql)) {
    throw error(sqlstate::invalid_encoding, "the statement is not valid UTF-8");
  }
  Lexer lexer(sql);
  tokens_.reserve(std::min<size_t>(sql.size() / 3 + 2, 512));
  do {
    check_token(tokens_.emplace_back(lexer.next()));
  } while (tokens_.back().kind != TokenKind::End);

  closers_.assign(tokens_.size(), tokens_.size() - 1);
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (at("(", i)) {
      open.push_back(i);
    } else if (at(")", i) && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& TokenStream::take() {
  const Token& token = peek();
  position_ += token.kind == TokenKind::End ? 0 : 1;
  return token;
}

std::string_view TokenStream::text_since(size_t start) const {
  const Token& last = tokens_[position_ - 1];
  return sql_.substr(start, last.offset + last.text.size() - start);
}

bool TokenStream::at(std::string_view text, size_t ahead) const {
  const Token& token = peek(ahead);
  return token.value.size() == text.size() && token.value[0] == text[0] && token.value == text &&
         (token.kind == TokenKind::Word || token.kind == TokenKind::Punctuation ||
          token.kind == TokenKind::Operator);
}

bool TokenStream::at_any(std::initializer_list<std::string_view> texts, size_t ahead) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return at(text, ahead); });
}

bool TokenStream::at_name(size_t ahead) const {
  return at_label(ahead) && !peek(ahead).reserved;
}

bool TokenStream::at_label(size_t ahead) const {
  return at(TokenKind::Word, ahead) || at(TokenKind::QuotedName, ahead);
}

size_t TokenStream::after_parentheses(size_t ahead) const {
  return closers_[position_ + ahead] + 1 - position_;
}

bool TokenStream::accept(std::string_view text) {
  const bool found = at(text);
  position_ += found ? 1 : 0;
  return found;
}

bool TokenStream::accept_phrase(std::initializer_list<std::string_view> texts) {
  size_t ahead = 0;
  for (const std::string_view text : texts) {
    if (!at(text, ahead++)) {
      return false;
    }
  }
  position_ += ahead;
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (accept(text)) {
    return;
  }
  std::string shown(text);
  if (text[0] < 'a' || text[0] > 'z') {
    fail('"' + shown + '"');
  }
  for (char& letter : shown) {
    letter = static_cast<char>(letter - 'a' + 'A');
  }
  fail(shown);
}

void TokenStream::expect_end() {
  bool terminated = false;
  while (accept(";")) {
    terminated = true;
  }
  if (at(TokenKind::End)) {
    return;
  }
  if (terminated) {
    throw error(sqlstate::syntax_error, "only one statement is allowed here").at(offset());
  }
  fail("the end of the statement");
}

Name TokenStream::take_name(std::string_view what) {
  if (peek().reserved) {
    fail(std::string(what) + "; a keyword that is meant as a name needs double quotes");
  }
  if (!at_name()) {
    fail(what);
  }
  return take_label();
}

Name TokenStream::take_label() {
  if (!at_label()) {
    fail("a name");
  }
  const Token& token = take();
  return {token.kind == TokenKind::Word ? std::string(token.text) : token.value, token.offset};
}

QualifiedName TokenStream::take_qualified_name(std::string_view what) {
  QualifiedName name{.offset = offset()};
  name.parts.push_back(take_name(what).text);
  while (accept(".")) {
    name.parts.push_back(take_label().text);
  }
  return name;
}

std::vector<Name> TokenStream::take_column_list() {
  std::vector<Name> names;
  if (accept("(")) {
    do {
      names.push_back(take_name("a column name"));
    } while (accept(","));
    expect(")");
  }
  return names;
}

std::string TokenStream::take_string(std::string_view what) {
  if (!at(TokenKind::String)) {
    fail(what);
  }
  return take().value;
}

int64_t TokenStream::take_integer() {
  const std::optional<int64_t> number = read_integer(peek().value);
  if (!at(TokenKind::Number) || !number) {
    fail("an integer");
  }
  take();
  return *number;
}

size_t TokenStream::take_parameter() {
  const Token& token = take();
  const bool positional = token.value.empty();
  if (parameter_count_ > 0 && positional != positional_parameters_) {
    throw error(sqlstate::syntax_error, "a statement cannot have both ? and $n parameters")
        .at(token.offset);
  }
  positional_parameters_ = positional;
  const int64_t number = positional ? static_cast<int64_t>(parameter_count_) + 1
                                    : read_integer(token.value).value_or(0);
  if (number < 1 || number > max_parameters) {
    throw error(sqlstate::undefined_parameter, "parameters are numbered from 1 to {}",
                max_parameters)
        .at(token.offset);
  }
  parameter_count_ = std::max<size_t>(parameter_count_, number);
  return number;
}

bool TokenStream::at_percent_placeholder() const {
  return at(TokenKind::Operator) && peek().value.ends_with('%') &&
         peek(1).offset == offset() + peek().text.size() &&
         (at("s", 1) || (at("(", 1) && at(")", 3) && at("s", 4)));
}

void TokenStream::fail(std::string_view expected) const {
  const Error failure = at(TokenKind::End)
                            ? error(sqlstate::syntax_error, "syntax error at end of input")
                            : error(sqlstate::syntax_error, "syntax error at or near \"{:.60}\"",
                                    mask_secrets(sql_).substr(offset(), peek().text.size()));
  throw failure.at(offset()).with_hint(at_percent_placeholder()
                                           ? "A parameter is written ? or $1, not %s or %(name)s."
                                           : "Expected " + std::string(expected) + ".");
}

void TokenStream::fail_unsupported(std::string_view feature, std::string hint) const {
  throw error(sqlstate::feature_not_supported, "{} is not supported", feature)
      .with_hint(std::move(hint))
      .at(offset());
}

Nesting::Nesting(TokenStream& tokens) : tokens_(tokens), deepest_outside_(tokens.deepest_) {
  tokens_.deepest_ = tokens_.depth_++;
  tokens_.wrap();
}

Nesting::~Nesting() {
  --tokens_.depth_;
  tokens_.deepest_ = std::max(tokens_.deepest_, deepest_outside_);
}

void TokenStream::wrap() {
  if (++deepest_ > max_syntax_depth) {
    throw error(sqlstate::statement_too_complex, "the statement is nested more than {} levels deep",
                max_syntax_depth)
        .at(offset());
  }
}

}  // namespace trawl::syntax
