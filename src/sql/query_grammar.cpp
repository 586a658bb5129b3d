// SELECT, VALUES, set operations, and the WITH, ORDER BY and LIMIT clauses around them.

#include "base/error.h"
#include "sql/grammar.h"
#include "sql/parser.h"

namespace trawl::syntax {
namespace {

std::vector<SelectItem> read_select_list(TokenStream& tokens) {
  std::vector<SelectItem> items;
  do {
    SelectItem& item = items.emplace_back(SelectItem{read_expr(tokens)});
    if (tokens.accept("as") || tokens.at_name()) {
      item.alias = tokens.take_label();
    }
  } while (tokens.accept(","));
  return items;
}

ExprPtr read_group_item(TokenStream& tokens) {
  const Nesting nesting(tokens);
  const size_t offset = tokens.offset();
  if (tokens.accept_phrase({"(", ")"})) {
    return make_expr(Row{}, offset);
  }
  if (!tokens.accept_phrase({"grouping", "sets", "("})) {
    return read_expr(tokens);
  }
  std::vector<ExprPtr> sets;
  do {
    sets.push_back(read_group_item(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
  return make_call("grouping sets", std::move(sets), offset);
}

void read_group_by(TokenStream& tokens, Select& select) {
  if (tokens.accept("all")) {
    select.group_by_all = true;
    return;
  }
  do {
    select.group_by.push_back(read_group_item(tokens));
  } while (tokens.accept(","));
}

void read_head(TokenStream& tokens, Select& select) {
  select.hints = tokens.peek().hints;
  if (tokens.accept_phrase({"distinct", "on", "("})) {
    select.distinct_on = read_expr_list(tokens);
    tokens.expect(")");
  } else {
    select.distinct = !tokens.accept("all") && tokens.accept("distinct");
  }
  if (tokens.at("from")) {
    tokens.fail("an expression or *");
  }
  select.items = read_select_list(tokens);
}

// A query that starts with FROM selects `*`.
Select read_select(TokenStream& tokens) {
  Select select;
  if (tokens.accept("select")) {
    read_head(tokens, select);
  } else {
    select.items.push_back({make_expr(Star{}, tokens.offset())});
  }
  if (tokens.accept("from")) {
    do {
      select.from.push_back(read_from_item(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.accept("where")) {
    select.where = read_expr(tokens);
  }
  if (tokens.accept("group")) {
    tokens.expect("by");
    read_group_by(tokens, select);
  }
  if (tokens.accept("having")) {
    select.having = read_expr(tokens);
  }
  if (tokens.accept("window")) {
    do {
      Name name = tokens.take_name("a window name");
      tokens.expect("as");
      select.windows.push_back({std::move(name), read_window(tokens)});
    } while (tokens.accept(","));
  }
  if (tokens.accept("qualify")) {
    select.qualify = read_expr(tokens);
  }
  return select;
}

Values read_values(TokenStream& tokens) {
  Values values;
  do {
    const size_t offset = tokens.offset();
    tokens.expect("(");
    values.rows.push_back(read_expr_list(tokens));
    tokens.expect(")");
    if (values.rows.back().size() != values.rows.front().size()) {
      throw error(sqlstate::syntax_error, "VALUES lists must all be the same length").at(offset);
    }
  } while (tokens.accept(","));
  return values;
}

QueryPtr read_simple_query(TokenStream& tokens) {
  const Nesting nesting(tokens);
  const size_t offset = tokens.offset();
  if (tokens.at_any({"select", "from"})) {
    return make_query(read_select(tokens), offset);
  }
  if (tokens.accept("values")) {
    return make_query(read_values(tokens), offset);
  }
  if (tokens.accept("table")) {
    return make_select({}, make_from_item(NamedTable{read_table_name(tokens)}, offset));
  }
  if (!tokens.at("(")) {
    tokens.fail("SELECT or VALUES");
  }
  return read_parenthesized_query(tokens);
}

bool read_all_or_distinct(TokenStream& tokens) {
  return !tokens.accept("distinct") && tokens.accept("all");
}

QueryPtr make_set_operation(SetOperation::Kind kind, bool all, QueryPtr left, QueryPtr right,
                            size_t offset) {
  SetOperation operation{kind, all};
  operation.inputs.push_back(std::move(left));
  operation.inputs.push_back(std::move(right));
  return make_query(std::move(operation), offset);
}

QueryPtr read_intersections(TokenStream& tokens) {
  const Nesting nesting(tokens);
  QueryPtr left = read_simple_query(tokens);
  while (tokens.at("intersect")) {
    tokens.wrap();
    const size_t offset = tokens.take().offset;
    const bool all = read_all_or_distinct(tokens);
    left = make_set_operation(SetOperation::Kind::Intersect, all, std::move(left),
                              read_simple_query(tokens), offset);
  }
  return left;
}

QueryPtr read_unions(TokenStream& tokens) {
  QueryPtr left = read_intersections(tokens);
  SetOperation* chain = nullptr;  // `left`, if it is a UNION that this loop made
  while (tokens.at_any({"union", "except"})) {
    const bool is_union = tokens.at("union");
    const size_t offset = tokens.take().offset;
    const bool all = read_all_or_distinct(tokens);
    QueryPtr right = read_intersections(tokens);
    if (is_union && chain != nullptr && chain->all == all) {
      chain->inputs.push_back(std::move(right));
      continue;
    }
    tokens.wrap();
    left = make_set_operation(is_union ? SetOperation::Kind::Union : SetOperation::Kind::Except,
                              all, std::move(left), std::move(right), offset);
    chain = is_union ? &std::get<SetOperation>(left->body) : nullptr;
  }
  return left;
}

bool accept_rows(TokenStream& tokens) {
  return tokens.accept("rows") || tokens.accept("row");
}

// Follows FETCH.
void read_fetch(TokenStream& tokens, Query& query) {
  if (!tokens.accept("next")) {
    tokens.expect("first");
  }
  query.limit = tokens.at_any({"row", "rows"})
                    ? make_expr(Literal{Literal::Kind::Number, "1"}, tokens.offset())
                    : read_expr(tokens);
  if (!accept_rows(tokens)) {
    tokens.fail("ROWS");
  }
  if (query.order_by.empty() && tokens.at("with")) {
    tokens.fail("ONLY, since WITH TIES needs an ORDER BY");
  }
  query.with_ties = tokens.accept_phrase({"with", "ties"});
  if (!query.with_ties) {
    tokens.expect("only");
  }
}

void read_limit_and_offset(TokenStream& tokens, Query& query) {
  while (true) {
    const size_t offset = tokens.offset();
    if (!query.limit && tokens.accept("limit")) {
      query.limit = tokens.accept("all") ? make_expr(Literal{Literal::Kind::Null}, offset)
                                         : read_expr(tokens);
    } else if (!query.limit && tokens.accept("fetch")) {
      read_fetch(tokens, query);
    } else if (!query.skip && tokens.accept("offset")) {
      query.skip = read_expr(tokens);
      accept_rows(tokens);
    } else {
      return;
    }
  }
}

QueryPtr enclose(QueryPtr query) {
  const size_t offset = query->offset;
  return make_query(std::move(query), offset);
}

}  // namespace

bool at_query(const TokenStream& tokens, size_t ahead) {
  for (const size_t last = ahead + max_syntax_depth; tokens.at("(", ahead); ++ahead) {
    const size_t after = tokens.after_parentheses(ahead);
    const bool continues_query =
        tokens.at(TokenKind::End, after) ||
        tokens.at_any(
            {")", ";", "union", "intersect", "except", "order", "limit", "offset", "fetch"}, after);
    if (!continues_query || ahead == last) {
      return false;
    }
  }
  return tokens.at_any({"select", "with", "from", "table"}, ahead) ||
         (tokens.at("values", ahead) && tokens.at("(", ahead + 1));
}

std::vector<CommonTable> read_common_tables(TokenStream& tokens) {
  std::vector<CommonTable> tables;
  do {
    CommonTable table{tokens.take_name("a name for the WITH query"), tokens.take_column_list()};
    tokens.expect("as");
    table.materialized = tokens.accept("materialized");
    if (!table.materialized) {
      tokens.accept_phrase({"not", "materialized"});
    }
    table.query = read_parenthesized_query(tokens);
    tables.push_back(std::move(table));
  } while (tokens.accept(","));
  return tables;
}

QueryPtr read_query(TokenStream& tokens) {
  const Nesting nesting(tokens);
  std::vector<CommonTable> with;
  bool recursive = false;
  if (tokens.accept("with")) {
    recursive = tokens.accept("recursive");
    with = read_common_tables(tokens);
  }
  QueryPtr query = read_unions(tokens);
  const bool has_clauses = query->limit || query->skip || !query->order_by.empty();
  if (tokens.at_any({"order", "limit", "offset", "fetch"})) {
    if (has_clauses) {
      query = enclose(std::move(query));
    }
    query->order_by = read_order_by(tokens);
    read_limit_and_offset(tokens, *query);
  }
  if (!with.empty()) {
    if (!query->with.empty()) {
      query = enclose(std::move(query));
    }
    query->with = std::move(with);
    query->recursive = recursive;
  }
  return query;
}

QueryPtr read_parenthesized_query(TokenStream& tokens) {
  tokens.expect("(");
  QueryPtr query = read_query(tokens);
  tokens.expect(")");
  return query;
}

OrderKey read_order_key(TokenStream& tokens) {
  OrderKey key{read_expr(tokens)};
  key.descending = !tokens.accept("asc") && tokens.accept("desc");
  key.nulls_first = key.descending;
  if (tokens.accept("nulls")) {
    key.nulls_first = tokens.accept("first");
    if (!key.nulls_first && !tokens.accept("last")) {
      tokens.fail("FIRST or LAST");
    }
  }
  return key;
}

std::vector<OrderKey> read_order_by(TokenStream& tokens) {
  std::vector<OrderKey> keys;
  if (!tokens.accept("order")) {
    return keys;
  }
  tokens.expect("by");
  do {
    keys.push_back(read_order_key(tokens));
  } while (tokens.accept(","));
  return keys;
}

QueryPtr make_select(std::vector<Name> columns, FromItemPtr from) {
  const size_t offset = from->offset;
  Select select;
  for (Name& column : columns) {
    select.items.push_back({make_expr(ColumnName{{std::move(column.text)}}, column.offset)});
  }
  if (columns.empty()) {
    select.items.push_back({make_expr(Star{}, offset)});
  }
  select.from.push_back(std::move(from));
  return make_query(std::move(select), offset);
}

}  // namespace trawl::syntax
