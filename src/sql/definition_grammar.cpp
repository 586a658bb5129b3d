// CREATE, ALTER and DROP.

#include "base/error.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

DefaultValue read_default_value(TokenStream& tokens) {
  const size_t start = tokens.offset();
  DefaultValue value{read_expr(tokens, Precedence::Range), std::string(tokens.text_since(start))};
  if (tokens.parameter_count() > 0) {
    throw error(sqlstate::undefined_parameter, "a default cannot have parameters").at(start);
  }
  return value;
}

bool at_key(const TokenStream& tokens) {
  return (tokens.at("primary") && tokens.at("key", 1)) ||
         (tokens.at("unique") && tokens.at("(", 1));
}

// A constraint's name is not kept.
void skip_to_constraint(TokenStream& tokens) {
  if (tokens.at("constraint") &&
      tokens.at_any({"primary", "unique", "foreign", "check", "not"}, 2)) {
    tokens.take();
    tokens.take();
  }
  if ((tokens.at("foreign") && tokens.at("key", 1)) || (tokens.at("check") && tokens.at("(", 1))) {
    tokens.fail_unsupported("a FOREIGN KEY or CHECK constraint");
  }
}

// `column` is the one that it follows, or null.
KeyConstraint read_key(TokenStream& tokens, const Name* column) {
  KeyConstraint key{.offset = tokens.offset()};
  key.is_primary = tokens.accept_phrase({"primary", "key"});
  if (!key.is_primary) {
    tokens.expect("unique");
  }
  key.columns = column != nullptr ? std::vector{*column} : tokens.take_column_list();
  if (key.columns.empty()) {
    tokens.fail("the key's columns, in parentheses");
  }
  key.is_enforced = !tokens.accept_phrase({"not", "enforced"});
  return key;
}

// `keys` is null where none can be declared.
ColumnDefinition read_column_after_name(TokenStream& tokens, Name name,
                                        std::vector<KeyConstraint>* keys = nullptr) {
  ColumnDefinition column{std::move(name), read_type(tokens)};
  while (true) {
    skip_to_constraint(tokens);
    if (tokens.at("references")) {
      tokens.fail_unsupported("a FOREIGN KEY constraint");
    }
    if (tokens.at_any({"primary", "unique"})) {
      if (keys == nullptr) {
        tokens.fail_unsupported("a key outside CREATE TABLE");
      }
      keys->push_back(read_key(tokens, &column.name));
      continue;
    }
    if (tokens.accept_phrase({"not", "null"})) {
      column.not_null = true;
    } else if (!column.default_value && tokens.accept("default")) {
      column.default_value = read_default_value(tokens);
    } else if (!tokens.accept("null")) {
      return column;
    }
  }
}

PartitionTerm read_partition_term(TokenStream& tokens) {
  if (!tokens.at("(", 1)) {
    return {{"identity", tokens.offset()}, tokens.take_qualified_name("a column")};
  }
  PartitionTerm term{read_folded_name(tokens)};
  tokens.expect("(");
  if (tokens.at(TokenKind::Number)) {
    term.parameter = tokens.take_integer();
    tokens.expect(",");
  }
  term.column = tokens.take_qualified_name("a column");
  if (!term.parameter && tokens.accept(",")) {
    term.parameter = tokens.take_integer();
  }
  tokens.expect(")");
  return term;
}

bool accept_partitioned_by(TokenStream& tokens) {
  return tokens.accept_phrase({"partitioned", "by"}) || tokens.accept_phrase({"partition", "by"});
}

std::vector<PartitionTerm> read_partition_terms(TokenStream& tokens) {
  std::vector<PartitionTerm> terms;
  tokens.expect("(");
  if (!tokens.at(")")) {
    do {
      terms.push_back(read_partition_term(tokens));
    } while (tokens.accept(","));
  }
  tokens.expect(")");
  return terms;
}

// Spark's USING and TBLPROPERTIES are taken too.
void read_storage_clauses(TokenStream& tokens, CreateTable& table) {
  while (true) {
    const size_t offset = tokens.offset();
    if (accept_partitioned_by(tokens)) {
      table.partitioned_by = read_partition_terms(tokens);
    } else if (tokens.accept("with") || tokens.accept("tblproperties")) {
      std::ranges::move(read_options(tokens), std::back_inserter(table.options));
    } else if (tokens.accept("location")) {
      table.options.push_back(
          {{"location", offset}, tokens.take_string("a path in single quotes")});
    } else if (!tokens.accept_phrase({"using", "iceberg"})) {
      return;
    }
  }
}

// Tells `(a, b)` from `(a INT)`.
bool at_column_aliases(const TokenStream& tokens) {
  return tokens.at("(") &&
         (tokens.at("as", tokens.after_parentheses(0)) ||
          (tokens.at_any({",", ")"}, 2) &&
           tokens.at_any({"with", "partitioned", "partition"}, tokens.after_parentheses(0))));
}

void read_table_definition(TokenStream& tokens, CreateTable& table) {
  table.name = read_table_name(tokens);
  if (at_column_aliases(tokens)) {
    table.column_aliases = tokens.take_column_list();
  } else if (tokens.accept("(")) {
    do {
      skip_to_constraint(tokens);
      if (at_key(tokens)) {
        table.keys.push_back(read_key(tokens, nullptr));
      } else {
        table.columns.push_back(
            read_column_after_name(tokens, tokens.take_name("a column name"), &table.keys));
      }
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  read_storage_clauses(tokens, table);
  if (table.columns.empty()) {
    tokens.expect("as");
    table.query = read_query(tokens);
  }
}

void read_external_definition(TokenStream& tokens, CreateExternalTable& table) {
  table.name = read_table_name(tokens);
  tokens.expect("location");
  table.location = tokens.take_string("a file, a folder or a pattern in single quotes");
  if (tokens.accept("with")) {
    table.options = read_options(tokens);
  }
}

void read_view_definition(TokenStream& tokens, CreateView& view) {
  view.name = read_table_name(tokens);
  view.column_aliases = tokens.take_column_list();
  tokens.expect("as");
  const size_t start = tokens.offset();
  view.query = read_query(tokens);
  view.sql = tokens.text_since(start);
  if (tokens.parameter_count() > 0) {
    throw error(sqlstate::undefined_parameter, "a view cannot have parameters").at(start);
  }
}

alter::AddColumn read_add_column(TokenStream& tokens) {
  tokens.accept("column");
  skip_to_constraint(tokens);
  if (at_key(tokens)) {
    tokens.fail_unsupported("a key outside CREATE TABLE");
  }
  const bool if_not_exists = tokens.accept_phrase({"if", "not", "exists"});
  QualifiedName path = tokens.take_qualified_name("a column name");
  Name name{std::move(path.parts.back()), path.offset};
  path.parts.pop_back();
  return {std::move(path.parts), read_column_after_name(tokens, std::move(name)), if_not_exists};
}

alter::Action read_column_change(TokenStream& tokens) {
  tokens.accept("column");
  QualifiedName column = tokens.take_qualified_name("a column");
  if (tokens.accept("type") || tokens.accept_phrase({"set", "data", "type"})) {
    return alter::SetType{std::move(column), read_type(tokens)};
  }
  const bool sets = tokens.accept("set");
  if (!sets && !tokens.accept("drop")) {
    tokens.fail("TYPE, SET or DROP");
  }
  if (tokens.accept_phrase({"not", "null"})) {
    return alter::SetNotNull{std::move(column), sets};
  }
  if (!tokens.accept("default")) {
    tokens.fail("NOT NULL or DEFAULT");
  }
  return alter::SetDefault{std::move(column),
                           sets ? std::optional(read_default_value(tokens)) : std::nullopt};
}

alter::ResetOptions read_reset_options(TokenStream& tokens) {
  alter::ResetOptions reset;
  tokens.expect("(");
  do {
    reset.names.push_back(read_option_name(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
  return reset;
}

alter::Action read_alter_action(TokenStream& tokens) {
  if (tokens.accept("add")) {
    return read_add_column(tokens);
  }
  if (tokens.accept("drop")) {
    tokens.accept("column");
    const bool if_exists = tokens.accept_phrase({"if", "exists"});
    return alter::DropColumn{tokens.take_qualified_name("a column"), if_exists};
  }
  if (tokens.accept("rename")) {
    tokens.accept("column");
    QualifiedName column = tokens.take_qualified_name("a column");
    tokens.expect("to");
    return alter::RenameColumn{std::move(column), tokens.take_name("a column name")};
  }
  if (tokens.accept("alter")) {
    return read_column_change(tokens);
  }
  if (tokens.accept("set")) {
    if (accept_partitioned_by(tokens)) {
      return alter::SetPartitioning{read_partition_terms(tokens)};
    }
    tokens.accept("tblproperties");
    return alter::SetOptions{read_options(tokens)};
  }
  if (!tokens.accept("reset") && !tokens.accept_phrase({"unset", "tblproperties"})) {
    tokens.fail("ADD, DROP, RENAME, ALTER, SET or RESET");
  }
  return read_reset_options(tokens);
}

bool accept_schema(TokenStream& tokens) {
  return tokens.accept("schema") || tokens.accept("namespace");
}

}  // namespace

Statement::Node read_create(TokenStream& tokens) {
  if (tokens.at("unique") && tokens.at("index", 1)) {
    tokens.fail_unsupported("a unique index");
  }
  if (tokens.accept("index")) {
    return read_create_index(tokens);
  }
  const bool replaces = tokens.accept_phrase({"or", "replace"});
  const bool temporary = tokens.accept("temporary") || tokens.accept("temp");
  const auto read_on_conflict = [&] {
    if (replaces) {
      return OnConflict::Replace;
    }
    return tokens.accept_phrase({"if", "not", "exists"}) ? OnConflict::Ignore : OnConflict::Fail;
  };
  if (tokens.accept("table")) {
    CreateTable table{.on_conflict = read_on_conflict(), .temporary = temporary};
    read_table_definition(tokens, table);
    return table;
  }
  if (tokens.accept("view")) {
    CreateView view{.on_conflict = read_on_conflict(), .temporary = temporary};
    read_view_definition(tokens, view);
    return view;
  }
  if (tokens.accept_phrase({"external", "table"})) {
    CreateExternalTable table{.on_conflict = read_on_conflict(), .temporary = temporary};
    read_external_definition(tokens, table);
    return table;
  }
  if (replaces || temporary || !accept_schema(tokens)) {
    tokens.fail(replaces || temporary ? "TABLE or VIEW" : "TABLE, VIEW, INDEX or SCHEMA");
  }
  const OnConflict on_conflict = read_on_conflict();
  return CreateSchema{read_schema_name(tokens), on_conflict};
}

AlterTable read_alter(TokenStream& tokens) {
  tokens.expect("table");
  AlterTable table{.if_exists = tokens.accept_phrase({"if", "exists"})};
  table.name = read_table_name(tokens);
  if (tokens.accept_phrase({"rename", "to"})) {
    table.actions.emplace_back(alter::RenameTable{read_table_name(tokens)});
    return table;
  }
  do {
    table.actions.push_back(read_alter_action(tokens));
  } while (tokens.accept(","));
  return table;
}

Statement::Node read_drop(TokenStream& tokens) {
  if (tokens.accept("index")) {
    return read_drop_index(tokens);
  }
  Drop drop{Drop::Kind::Table};
  if (tokens.accept("view")) {
    drop.kind = Drop::Kind::View;
  } else if (accept_schema(tokens)) {
    drop.kind = Drop::Kind::Schema;
  } else if (!tokens.accept("table") && !tokens.accept_phrase({"external", "table"})) {
    tokens.fail("TABLE, VIEW, INDEX or SCHEMA");
  }
  drop.if_exists = tokens.accept_phrase({"if", "exists"});
  do {
    drop.names.push_back(drop.kind == Drop::Kind::Schema ? read_schema_name(tokens)
                                                         : read_table_name(tokens));
  } while (tokens.accept(","));
  drop.cascade = !tokens.accept("restrict") && tokens.accept("cascade");
  drop.purge = drop.kind == Drop::Kind::Table && tokens.accept("purge");
  return drop;
}

}  // namespace trawl::syntax
