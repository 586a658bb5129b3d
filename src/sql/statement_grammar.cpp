// Which statement a text is, and the short ones.

#include "base/error.h"
#include "base/names.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

CopyTo read_copy(TokenStream& tokens) {
  CopyTo copy;
  if (tokens.at("(")) {
    copy.query = read_parenthesized_query(tokens);
  } else {
    const size_t offset = tokens.offset();
    FromItemPtr table = make_from_item(NamedTable{read_table_name(tokens)}, offset);
    copy.query = make_select(tokens.take_column_list(), std::move(table));
  }
  if (tokens.at("from")) {
    tokens.fail_unsupported("COPY FROM",
                            "Write INSERT INTO table SELECT * FROM 'file.csv', or FROM "
                            "read_csv('file.csv', ..) to give options.");
  }
  tokens.expect("to");
  copy.path = tokens.take_string("a path in single quotes");
  if (tokens.accept("with") || tokens.at("(")) {
    copy.options = read_options(tokens);
  }
  return copy;
}

Name read_setting_name(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  return tokens.accept_phrase({"time", "zone"}) ? Name{"timezone", offset}
                                                : read_folded_name(tokens);
}

Statement::Node read_set(TokenStream& tokens) {
  if (tokens.at_name(1)) {
    tokens.accept("session");
  }
  const bool time_zone = tokens.at("time");
  Set set{read_setting_name(tokens)};
  if (!tokens.accept("=") && !tokens.accept("to") && !time_zone) {
    tokens.fail("= or TO");
  }
  if (tokens.accept("default")) {
    return Reset{std::move(set.name)};
  }
  set.value = read_plain_value(tokens);
  while (tokens.accept(",")) {
    set.value += "," + read_plain_value(tokens);
  }
  return set;
}

std::optional<Name> read_setting_name_or_all(TokenStream& tokens) {
  return tokens.accept("all") ? std::nullopt : std::optional(read_setting_name(tokens));
}

Describe read_describe(TokenStream& tokens) {
  return {at_query(tokens) ? read_query(tokens) : make_select({}, read_from_item(tokens))};
}

Summarize read_summarize(TokenStream& tokens) {
  return {read_describe(tokens).query};
}

Explain read_explain(TokenStream& tokens) {
  Explain explain;
  if (tokens.at("(") && !at_query(tokens, 1)) {
    for (const Option& option : read_options(tokens)) {
      if (option.name.text != "analyze") {
        throw error(sqlstate::syntax_error, "unrecognized EXPLAIN option \"{}\"", option.name.text)
            .at(option.name.offset);
      }
      explain.analyze = !same_name(option.value, "false") && !same_name(option.value, "off") &&
                        option.value != "0";
    }
  } else {
    explain.analyze = tokens.accept("analyze") || tokens.accept("analyse");
  }
  if (!at_query(tokens) && !at_change(tokens) && !tokens.at_any({"create", "copy"})) {
    tokens.fail("a query, CREATE TABLE AS, INSERT, UPDATE, DELETE, MERGE or COPY");
  }
  const size_t offset = tokens.offset();
  const bool is_create = tokens.at("create");
  explain.statement = std::make_unique<Statement>(read_statement(tokens));
  const auto* table = std::get_if<CreateTable>(&explain.statement->node);
  if (is_create && (table == nullptr || !table->query)) {
    throw error(sqlstate::syntax_error, "this statement has no plan to explain").at(offset);
  }
  return explain;
}

Statement::Node read_show(TokenStream& tokens) {
  const auto accept_source = [&] { return tokens.accept("from") || tokens.accept("in"); };
  if (tokens.accept("tables")) {
    return accept_source() ? ShowTables{read_schema_name(tokens)} : ShowTables{};
  }
  if (tokens.accept("schemas") || tokens.accept("namespaces")) {
    return accept_source() ? ShowSchemas{tokens.take_name("a catalog")} : ShowSchemas{};
  }
  return Show{read_setting_name_or_all(tokens)};
}

Optimize read_optimize(TokenStream& tokens) {
  tokens.accept("table");
  Optimize optimize{read_table_name(tokens)};
  if (tokens.accept("with")) {
    optimize.options = read_options(tokens);
  }
  return optimize;
}

CallProcedure read_procedure_call(TokenStream& tokens) {
  CallProcedure call{tokens.take_qualified_name("a procedure")};
  tokens.expect("(");
  call.arguments = read_arguments(tokens);
  tokens.expect(")");
  return call;
}

Attach read_attach(TokenStream& tokens) {
  Attach attach;
  if (tokens.accept_phrase({"or", "replace"})) {
    attach.on_conflict = OnConflict::Replace;
  } else if (tokens.accept_phrase({"if", "not", "exists"})) {
    attach.on_conflict = OnConflict::Ignore;
  }
  attach.uri = tokens.take_string("a URI in single quotes");
  tokens.expect("as");
  attach.name = tokens.take_name("a name for the catalog");
  if (tokens.accept("with") || tokens.at("(")) {
    attach.options = read_options(tokens);
  }
  return attach;
}

Detach read_detach(TokenStream& tokens) {
  const bool if_exists = tokens.accept_phrase({"if", "exists"});
  return {tokens.take_name("a catalog"), if_exists};
}

void skip_transaction_word(TokenStream& tokens) {
  if (!tokens.accept("transaction")) {
    tokens.accept("work");
  }
}

// A transaction that only reads one snapshot meets every level of isolation.
Begin read_begin(TokenStream& tokens) {
  skip_transaction_word(tokens);
  Begin begin;
  while (tokens.at_any({"read", "isolation"})) {
    if (tokens.accept("read")) {
      begin.read_only = !tokens.accept("write");
      if (begin.read_only) {
        tokens.expect("only");
      }
    } else if (!tokens.accept_phrase({"isolation", "level"}) ||
               !(tokens.accept("serializable") || tokens.accept_phrase({"repeatable", "read"}) ||
                 tokens.accept_phrase({"read", "committed"}))) {
      tokens.fail("a level of isolation");
    }
    tokens.accept(",");
  }
  return begin;
}

EndTransaction read_end(TokenStream& tokens, EndTransaction::Kind kind) {
  skip_transaction_word(tokens);
  return {kind};
}

// By its first word, which has been taken.
struct Rule {
  std::string_view keyword;
  Statement::Node (*read)(TokenStream&);
};

template <auto read, auto... arguments>
Statement::Node as_node(TokenStream& tokens) {
  return read(tokens, arguments...);
}

Use read_use(TokenStream& tokens) {
  return {read_schema_name(tokens)};
}

Reset read_reset(TokenStream& tokens) {
  return {read_setting_name_or_all(tokens)};
}

constexpr Rule rules[] = {
    {"abort", as_node<read_end, EndTransaction::Kind::Rollback>},
    {"alter", as_node<read_alter>},
    {"attach", as_node<read_attach>},
    {"begin", as_node<read_begin>},
    {"call", as_node<read_procedure_call>},
    {"commit", as_node<read_end, EndTransaction::Kind::Commit>},
    {"copy", as_node<read_copy>},
    {"create", read_create},
    {"desc", as_node<read_describe>},
    {"describe", as_node<read_describe>},
    {"detach", as_node<read_detach>},
    {"drop", as_node<read_drop>},
    {"end", as_node<read_end, EndTransaction::Kind::Commit>},
    {"explain", as_node<read_explain>},
    {"optimize", as_node<read_optimize>},
    {"reindex", as_node<read_reindex>},
    {"reset", as_node<read_reset>},
    {"rollback", as_node<read_end, EndTransaction::Kind::Rollback>},
    {"set", read_set},
    {"show", read_show},
    {"start", as_node<read_begin>},
    {"summarize", as_node<read_summarize>},
    {"use", as_node<read_use>},
};

Statement::Node read_statement_node(TokenStream& tokens) {
  if (at_change(tokens)) {
    return read_change(tokens);
  }
  if (tokens.at("(") || tokens.at("values") || at_query(tokens)) {
    return read_query(tokens);
  }
  for (const Rule& rule : rules) {
    if (tokens.accept(rule.keyword)) {
      return rule.read(tokens);
    }
  }
  tokens.fail("a statement, such as SELECT");
}

}  // namespace

Statement read_statement(TokenStream& tokens) {
  Statement statement{read_statement_node(tokens)};
  statement.parameter_count = tokens.parameter_count();
  return statement;
}

}  // namespace trawl::syntax
