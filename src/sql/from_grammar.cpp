// The items of a FROM clause and the joins between them.

#include "base/names.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

// One that starts with a word that could also be an alias.
bool at_unreserved_join(const TokenStream& tokens) {
  return (tokens.at_any({"semi", "anti"}) && tokens.at("join", 1)) ||
         (tokens.at("asof") && tokens.at_any({"join", "inner", "left"}, 1));
}

void read_alias(TokenStream& tokens, FromItem& item) {
  if (tokens.accept("as") || (tokens.at_name() && !at_unreserved_join(tokens))) {
    item.alias = tokens.take_name("an alias");
    item.column_aliases = tokens.take_column_list();
  }
}

TableFunction read_table_function(TokenStream& tokens) {
  TableFunction function{fold_name(tokens.take().value)};
  tokens.expect("(");
  function.arguments = read_arguments(tokens, EqualsSign::Names);
  tokens.expect(")");
  function.with_ordinality = tokens.accept_phrase({"with", "ordinality"});
  return function;
}

// FOR may be left out, as in Spark.
std::optional<AsOf> read_as_of(TokenStream& tokens) {
  const size_t word = tokens.at("for") ? 1 : 0;
  const bool is_version = tokens.at_any({"version", "system_version"}, word);
  if (!(is_version || tokens.at_any({"timestamp", "system_time"}, word)) ||
      !tokens.at("as", word + 1)) {
    return std::nullopt;
  }
  tokens.accept("for");
  tokens.take();
  tokens.expect("as");
  tokens.expect("of");
  return AsOf{is_version ? AsOf::Kind::Version : AsOf::Kind::Timestamp,
              read_expr(tokens, Precedence::Range)};
}

FromItemPtr read_unaliased_table(TokenStream& tokens) {
  const bool lateral = tokens.accept("lateral");
  const size_t offset = tokens.offset();
  if (tokens.at("(") && at_query(tokens, 1)) {
    return make_from_item(DerivedTable{read_parenthesized_query(tokens), lateral}, offset);
  }
  if (tokens.at_name() && tokens.at("(", 1)) {
    return make_from_item(read_table_function(tokens), offset);
  }
  if (lateral) {
    tokens.fail("a subquery or a function after LATERAL");
  }
  if (tokens.accept("(")) {
    FromItemPtr item = read_from_item(tokens);
    tokens.expect(")");
    return item;
  }
  if (tokens.at(TokenKind::String)) {
    return make_from_item(FilePath{tokens.take().value}, offset);
  }
  return make_from_item(NamedTable{read_table_name(tokens), read_as_of(tokens)}, offset);
}

FromItemPtr read_table(TokenStream& tokens) {
  const Nesting nesting(tokens);
  FromItemPtr item = read_unaliased_table(tokens);
  read_alias(tokens, *item);
  return item;
}

bool at_join(const TokenStream& tokens) {
  return tokens.at_any({"join", "inner", "left", "right", "full", "cross", "natural"}) ||
         at_unreserved_join(tokens);
}

Join::Kind read_join_kind(TokenStream& tokens) {
  if (tokens.accept("semi") || tokens.accept_phrase({"left", "semi"})) {
    return Join::Kind::Semi;
  }
  if (tokens.accept("anti") || tokens.accept_phrase({"left", "anti"})) {
    return Join::Kind::Anti;
  }
  if (tokens.accept_phrase({"right", "semi"})) {
    return Join::Kind::RightSemi;
  }
  if (tokens.accept_phrase({"right", "anti"})) {
    return Join::Kind::RightAnti;
  }
  if (tokens.at_any({"left", "right", "full"})) {
    const std::string& side = tokens.take().value;
    tokens.accept("outer");
    return side == "left" ? Join::Kind::Left
                          : (side == "right" ? Join::Kind::Right : Join::Kind::Full);
  }
  tokens.accept("inner");
  return Join::Kind::Inner;
}

FromItemPtr read_join(TokenStream& tokens, FromItemPtr left) {
  const size_t offset = tokens.offset();
  Join join{.kind = Join::Kind::Cross, .left = std::move(left)};
  if (!tokens.accept("cross")) {
    join.as_of = tokens.accept("asof");
    join.natural = tokens.accept("natural");
    join.kind = read_join_kind(tokens);
  }
  tokens.expect("join");
  if (join.kind == Join::Kind::Cross || join.natural) {
    join.right = read_table(tokens);
    return make_from_item(std::move(join), offset);
  }
  // `a JOIN b JOIN c ON x ON y` nests to the right.
  join.right = read_from_item(tokens);
  if (tokens.accept("on")) {
    join.on = read_expr(tokens);
  } else if (tokens.at("(", 1) && tokens.accept("using")) {
    join.using_columns = tokens.take_column_list();
  } else {
    tokens.fail("ON or USING");
  }
  return make_from_item(std::move(join), offset);
}

}  // namespace

QualifiedName read_schema_name(TokenStream& tokens) {
  if (!tokens.at("default")) {
    return tokens.take_qualified_name("a schema");
  }
  const Name name = tokens.take_label();
  return {{name.text}, name.offset};
}

// The usual schema's name is a keyword.
QualifiedName read_table_name(TokenStream& tokens) {
  if (!tokens.at("default") || !tokens.at(".", 1)) {
    return tokens.take_qualified_name("a table");
  }
  QualifiedName name = read_schema_name(tokens);
  while (tokens.accept(".")) {
    name.parts.push_back(tokens.take_label().text);
  }
  return name;
}

FromItemPtr read_from_item(TokenStream& tokens) {
  const Nesting nesting(tokens);
  FromItemPtr item = read_table(tokens);
  while (at_join(tokens)) {
    tokens.wrap();
    item = read_join(tokens, std::move(item));
  }
  return item;
}

}  // namespace trawl::syntax
