#include "bind/hint_text.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "sql/lexer.h"

namespace trawl::binding {
namespace {

using syntax::Token;
using syntax::TokenKind;

bool is_mark(const Token& token, std::string_view mark) {
  return token.kind == TokenKind::Punctuation && token.value == mark;
}

bool is_name(const Token& token) {
  return token.kind == TokenKind::Word || token.kind == TokenKind::QuotedName;
}

HintKind kind_of(const Token& token) {
  constexpr std::pair<std::string_view, HintKind> kinds[] = {{"leading", HintKind::Leading},
                                                             {"ordered", HintKind::Ordered},
                                                             {"broadcast", HintKind::Broadcast},
                                                             {"shuffle", HintKind::Shuffle}};
  for (const auto& [name, kind] : kinds) {
    if (token.kind == TokenKind::Word && token.value == name) {
      return kind;
    }
  }
  return HintKind::Invalid;
}

// The number of tokens in the first hint: one, and any parentheses that follow it.
size_t length_of_hint(std::span<const Token> tokens) {
  size_t length = 1;
  for (size_t depth = 0; length < tokens.size(); ++length) {
    if (is_mark(tokens[length], "(") && (depth > 0 || length == 1)) {
      ++depth;
    } else if (depth == 0) {
      break;
    } else if (is_mark(tokens[length], ")")) {
      --depth;
    }
  }
  return length;
}

// On one line.
std::string spell(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) {
    const bool attaches =
        text.empty() || text.back() == '(' || token.kind == TokenKind::Punctuation;
    text.append(attaches ? "" : " ").append(token.text);
  }
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

// `names` is empty if the parentheses hold anything else.
std::string objection_to(HintKind kind, size_t token_count, std::span<const Token> names) {
  switch (kind) {
    case HintKind::Invalid:
      return "it is none of LEADING, ORDERED, BROADCAST and SHUFFLE";
    case HintKind::Ordered:
      return token_count == 1 ? "" : "it takes no arguments";
    case HintKind::Leading:
      return names.size() >= 2 ? "" : "it takes two or more table names in parentheses";
    case HintKind::Broadcast:
    case HintKind::Shuffle:
      return !names.empty() ? "" : "it takes table names in parentheses";
  }
  unreachable();
}

std::vector<Token> names_in(std::span<const Token> hint) {
  std::vector<Token> names;
  if (hint.size() > 2 && is_mark(hint.back(), ")")) {
    std::ranges::remove_copy_if(hint.subspan(2, hint.size() - 3), std::back_inserter(names),
                                [](const Token& token) { return is_mark(token, ","); });
  }
  return std::ranges::all_of(names, is_name) ? names : std::vector<Token>();
}

void add_hint(std::span<const Token> tokens, std::vector<WrittenHint>& hints) {
  const HintKind kind = kind_of(tokens[0]);
  const std::vector<Token> names = names_in(tokens);
  if (!names.empty() && (kind == HintKind::Broadcast || kind == HintKind::Shuffle)) {
    for (const Token& name : names) {
      hints.push_back(
          {{kind, spell({{tokens[0], tokens[1], name, tokens.back()}}), 1}, {name.value}});
    }
    return;
  }
  WrittenHint written{{kind, spell(tokens), static_cast<uint32_t>(names.size()),
                       objection_to(kind, tokens.size(), names)}};
  std::ranges::transform(names, std::back_inserter(written.tables), &Token::value);
  hints.push_back(std::move(written));
}

}  // namespace

std::vector<WrittenHint> parse_hints(std::string_view text) {
  std::vector<Token> tokens;
  syntax::Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    tokens.push_back(std::move(token));
  }
  std::vector<WrittenHint> hints;
  for (std::span<const Token> rest = tokens; !rest.empty();) {
    const bool separates = is_mark(rest[0], ",");
    const size_t length = separates ? 1 : length_of_hint(rest);
    if (!separates) {
      add_hint(rest.first(length), hints);
    }
    rest = rest.subspan(length);
  }
  return hints;
}

}  // namespace trawl::binding
