// The statements that change a table's rows.

#include "base/error.h"
#include "base/names.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

// How far ahead the token after a WITH clause is. Each of its queries follows AS or MATERIALIZED.
size_t after_common_tables(const TokenStream& tokens) {
  size_t ahead = 1;
  while (!tokens.at(TokenKind::End, ahead)) {
    if (!tokens.at("(", ahead)) {
      ++ahead;
      continue;
    }
    const bool is_query = tokens.at_any({"as", "materialized"}, ahead - 1);
    ahead = tokens.after_parentheses(ahead);
    if (is_query && !tokens.at(",", ahead)) {
      break;
    }
  }
  return ahead;
}

// A change has no place to say that its WITH clause is recursive, so each query gets one of its
// own: `r AS (..)` becomes `r AS (WITH RECURSIVE r AS (..) TABLE r)`.
CommonTable with_own_recursion(CommonTable table) {
  const Name name = table.name;
  CommonTable outer{.name = name, .materialized = std::exchange(table.materialized, false)};
  outer.query =
      make_select({}, make_from_item(NamedTable{{{name.text}, name.offset}}, name.offset));
  outer.query->with.push_back(std::move(table));
  outer.query->recursive = true;
  return outer;
}

std::vector<CommonTable> read_with_clause(TokenStream& tokens) {
  if (!tokens.accept("with")) {
    return {};
  }
  const bool is_recursive = tokens.accept("recursive");
  std::vector<CommonTable> tables = read_common_tables(tokens);
  if (is_recursive) {
    for (CommonTable& table : tables) {
      table = with_own_recursion(std::move(table));
    }
  }
  return tables;
}

Insert read_insert(TokenStream& tokens, std::vector<CommonTable> with) {
  tokens.expect("into");
  Insert insert{read_table_name(tokens)};
  const size_t offset = tokens.offset();
  if (tokens.accept_phrase({"default", "values"})) {
    Values row;
    row.rows.emplace_back();
    insert.query = make_query(std::move(row), offset);
    return insert;
  }
  insert.by_name = tokens.accept_phrase({"by", "name"});
  if (!insert.by_name && !at_query(tokens, 1)) {
    insert.columns = tokens.take_column_list();
  }
  insert.query = read_query(tokens);
  if (!with.empty()) {
    if (!insert.query->with.empty()) {
      insert.query = make_query(std::move(insert.query), offset);
    }
    insert.query->with = std::move(with);
  }
  return insert;
}

Target read_target(TokenStream& tokens) {
  Target target{read_table_name(tokens)};
  if (tokens.accept("as") || (tokens.at_name() && !tokens.at("set"))) {
    target.alias = tokens.take_name("an alias");
  }
  return target;
}

// A column may be written with its table's name, as Spark's users do.
Name read_target_column(TokenStream& tokens, const Target& target) {
  const QualifiedName column = tokens.take_qualified_name("a column");
  const std::string& table = target.alias ? target.alias->text : target.name.parts.back();
  if (column.parts.size() > 2 || (column.parts.size() == 2 && !same_name(column.parts[0], table))) {
    throw error(sqlstate::undefined_column, "\"{}\" is no column of \"{}\"", column.to_string(),
                table)
        .with_hint("Only whole columns can be set.")
        .at(column.offset);
  }
  return {column.parts.back(), column.offset};
}

std::vector<Name> read_target_columns(TokenStream& tokens, const Target& target) {
  std::vector<Name> columns;
  do {
    columns.push_back(read_target_column(tokens, target));
  } while (tokens.accept(","));
  tokens.expect(")");
  return columns;
}

std::vector<Assignment> read_assignments(TokenStream& tokens, const Target& target) {
  std::vector<Assignment> assignments;
  do {
    Assignment assignment{tokens.accept("(") ? read_target_columns(tokens, target)
                                             : std::vector{read_target_column(tokens, target)}};
    tokens.expect("=");
    assignment.value = read_expr(tokens);
    assignments.push_back(std::move(assignment));
  } while (tokens.accept(","));
  return assignments;
}

std::vector<FromItemPtr> read_other_tables(TokenStream& tokens, std::string_view keyword) {
  std::vector<FromItemPtr> items;
  for (bool more = tokens.accept(keyword); more; more = tokens.accept(",")) {
    items.push_back(read_from_item(tokens));
  }
  return items;
}

ExprPtr read_condition_after(TokenStream& tokens, std::string_view keyword) {
  return tokens.accept(keyword) ? read_expr(tokens) : nullptr;
}

Update read_update(TokenStream& tokens, std::vector<CommonTable> with) {
  Update update{std::move(with), read_target(tokens)};
  tokens.expect("set");
  update.assignments = read_assignments(tokens, update.target);
  update.from = read_other_tables(tokens, "from");
  update.where = read_condition_after(tokens, "where");
  return update;
}

DeleteFrom read_delete(TokenStream& tokens, std::vector<CommonTable> with) {
  tokens.expect("from");
  return {std::move(with), read_target(tokens), read_other_tables(tokens, "using"),
          read_condition_after(tokens, "where")};
}

// Follows WHEN.
MergeClause::When read_merge_case(TokenStream& tokens) {
  const bool is_matched = !tokens.accept("not");
  tokens.expect("matched");
  if (is_matched) {
    return MergeClause::When::Matched;
  }
  if (tokens.accept_phrase({"by", "source"})) {
    return MergeClause::When::NotMatchedBySource;
  }
  tokens.accept_phrase({"by", "target"});
  return MergeClause::When::NotMatchedByTarget;
}

void read_merge_insert(TokenStream& tokens, const Target& target, MergeClause& clause) {
  clause.action = MergeClause::Action::Insert;
  clause.star = tokens.accept("*");
  if (clause.star || tokens.accept_phrase({"default", "values"})) {
    return;
  }
  if (tokens.accept("(")) {
    clause.columns = read_target_columns(tokens, target);
  }
  tokens.expect("values");
  tokens.expect("(");
  clause.values = read_expr_list(tokens);
  tokens.expect(")");
}

MergeClause read_merge_clause(TokenStream& tokens, const Target& target) {
  MergeClause clause{.action = MergeClause::Action::Nothing, .offset = tokens.offset()};
  tokens.expect("when");
  clause.when = read_merge_case(tokens);
  clause.condition = read_condition_after(tokens, "and");
  tokens.expect("then");
  if (tokens.accept_phrase({"do", "nothing"})) {
    return clause;
  }
  if (clause.when == MergeClause::When::NotMatchedByTarget) {
    if (!tokens.accept("insert")) {
      tokens.fail("INSERT or DO NOTHING");
    }
    read_merge_insert(tokens, target, clause);
  } else if (tokens.accept("delete")) {
    clause.action = MergeClause::Action::Delete;
  } else if (tokens.accept_phrase({"update", "set"})) {
    clause.action = MergeClause::Action::Update;
    clause.star = clause.when == MergeClause::When::Matched && tokens.accept("*");
    if (!clause.star) {
      clause.assignments = read_assignments(tokens, target);
    }
  } else {
    tokens.fail("UPDATE SET, DELETE or DO NOTHING");
  }
  return clause;
}

Merge read_merge(TokenStream& tokens, std::vector<CommonTable> with) {
  tokens.expect("into");
  Merge merge{std::move(with), read_target(tokens)};
  tokens.expect("using");
  merge.source = read_from_item(tokens);
  tokens.expect("on");
  merge.on = read_expr(tokens);
  do {
    merge.clauses.push_back(read_merge_clause(tokens, merge.target));
  } while (tokens.at("when"));
  return merge;
}

Statement::Node read_after_with(TokenStream& tokens, std::vector<CommonTable> with) {
  if (tokens.accept("insert")) {
    return read_insert(tokens, std::move(with));
  }
  if (tokens.accept("update")) {
    return read_update(tokens, std::move(with));
  }
  if (tokens.accept("delete")) {
    return read_delete(tokens, std::move(with));
  }
  tokens.expect("merge");
  return read_merge(tokens, std::move(with));
}

}  // namespace

bool at_change(const TokenStream& tokens) {
  const size_t ahead = tokens.at("with") ? after_common_tables(tokens) : 0;
  return tokens.at_any({"insert", "update", "delete", "merge"}, ahead) || tokens.at("truncate");
}

Statement::Node read_change(TokenStream& tokens) {
  if (tokens.accept("truncate")) {
    tokens.accept("table");
    return DeleteFrom{.target = {read_table_name(tokens)}, .is_truncate = true};
  }
  Statement::Node change = read_after_with(tokens, read_with_clause(tokens));
  if (tokens.at("returning")) {
    tokens.fail_unsupported("RETURNING");
  }
  if (tokens.at("on") && tokens.at("conflict", 1)) {
    tokens.fail_unsupported("ON CONFLICT, for which MERGE serves,");
  }
  return change;
}

}  // namespace trawl::syntax
