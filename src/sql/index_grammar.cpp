// CREATE INDEX, DROP INDEX and REINDEX. Indexes are always built beside other statements, so
// CONCURRENTLY changes nothing.

#include "sql/grammar.h"

namespace trawl::syntax {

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
    index.columns.push_back(tokens.take_name("a column name"));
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
