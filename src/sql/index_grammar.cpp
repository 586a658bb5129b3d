// CREATE INDEX, DROP INDEX and REINDEX. Indexes are always built beside other statements, so
// CONCURRENTLY changes nothing.

#include "base/error.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

// For pgvector's operator classes, such as vector_l2_ops and halfvec_ip_ops.
std::string hint_for_operator_class(std::string_view name, std::string_view column) {
  static constexpr std::pair<std::string_view, std::string_view> metrics[] = {
      {"_l2_ops", "l2"}, {"_cosine_ops", "cosine"}, {"_ip_ops", "dot"}};
  for (const auto& [suffix, metric] : metrics) {
    if (name.ends_with(suffix)) {
      return fmt::format("Write USING vector ({}) WITH (metric = '{}').", column, metric);
    }
  }
  return "Name the column alone. USING and WITH say how it is indexed.";
}

}  // namespace

CreateIndex read_create_index(TokenStream& tokens) {
  CreateIndex index;
  tokens.accept("concurrently");
  if (tokens.accept_phrase({"if", "not", "exists"})) {
    index.on_conflict = OnConflict::Ignore;
  }
  if (!tokens.at("on")) {
    index.name = tokens.take_name("a name for the index, or ON");
  }
  tokens.expect("on");
  index.table = read_table_name(tokens);
  index.method = tokens.accept("using") ? read_folded_name(tokens) : Name{"btree", tokens.offset()};
  if (!tokens.at("(")) {
    tokens.fail("the columns to index, in parentheses");
  }
  tokens.expect("(");
  do {
    const size_t start = tokens.offset();
    index.columns.push_back(tokens.take_name("a column name"));
    if (tokens.at(TokenKind::Word) && tokens.peek().value.ends_with("_ops")) {
      tokens.fail_unsupported(
          "an operator class",
          hint_for_operator_class(tokens.peek().value, tokens.text_since(start)));
    }
    // A lookup does not depend on the direction.
    if (!tokens.accept("asc")) {
      tokens.accept("desc");
    }
  } while (tokens.accept(","));
  tokens.expect(")");
  if (tokens.accept("with")) {
    index.options = read_options(tokens);
  }
  return index;
}

DropIndex read_drop_index(TokenStream& tokens) {
  tokens.accept("concurrently");
  DropIndex drop{.if_exists = tokens.accept_phrase({"if", "exists"})};
  do {
    drop.names.push_back(read_table_name(tokens));
  } while (tokens.accept(","));
  return drop;
}

Reindex read_reindex(TokenStream& tokens) {
  const bool is_index = tokens.accept("index");
  if (!is_index && !tokens.accept("table")) {
    tokens.fail("TABLE or INDEX");
  }
  tokens.accept("concurrently");
  return {is_index ? Reindex::Kind::Index : Reindex::Kind::Table, read_table_name(tokens)};
}

}  // namespace trawl::syntax
