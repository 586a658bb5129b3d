#include "sql/script.h"

#include "sql/lexer.h"

namespace trawl::syntax {
namespace {

bool is_semicolon(const Token& token) {
  return token.kind == TokenKind::Punctuation && token.value == ";";
}

// Whether it surely is one statement with nothing around it, so that it need not be read twice.
bool is_bare_statement(std::string_view script) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7f'; };
  const auto has = [&](std::string_view part) { return script.find(part) != script.npos; };
  return !script.empty() && is_plain(script.front()) && is_plain(script.back()) && !has(";") &&
         !has("--") && !has("/*");
}

}  // namespace

std::vector<std::string_view> split_script(std::string_view script) {
  if (is_bare_statement(script)) {
    return {script};
  }
  std::vector<std::string_view> statements;
  Lexer lexer(script);
  bool inside = false;
  size_t start = 0;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (is_semicolon(token)) {
      inside = false;
      continue;
    }
    if (!inside) {
      inside = true;
      start = token.offset;
      statements.emplace_back();
    }
    statements.back() = script.substr(start, token.offset + token.text.size() - start);
  }
  return statements;
}

bool is_complete_script(std::string_view script) {
  Lexer lexer(script);
  bool complete = true;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    complete = is_semicolon(token);
  }
  return complete;
}

}  // namespace trawl::syntax
