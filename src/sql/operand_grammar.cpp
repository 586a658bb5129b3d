// What operators apply to: literals, names, subqueries, CASE, casts, lists, structs and rows.

#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

ExprPtr read_star(TokenStream& tokens, std::vector<std::string> qualifier, size_t offset) {
  tokens.expect("*");
  Star star{std::move(qualifier)};
  // Spark's `* EXCEPT (a)` differs from the set operation by what the parentheses hold.
  const bool except = tokens.at("except") && tokens.at("(", 1) && !at_query(tokens, 2);
  if (except || tokens.at("exclude")) {
    tokens.take();
    const bool several = tokens.accept("(");
    do {
      star.excluded.push_back(tokens.take_qualified_name("a column name"));
    } while (several && tokens.accept(","));
    if (several) {
      tokens.expect(")");
    }
  }
  return make_expr(std::move(star), offset);
}

ExprPtr read_column_name(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  std::vector<std::string> parts;
  parts.push_back(tokens.take_name("an expression").text);
  while (tokens.accept(".")) {
    if (tokens.at("*")) {
      return read_star(tokens, std::move(parts), offset);
    }
    tokens.wrap();  // it may be a field access
    parts.push_back(tokens.take_label().text);
  }
  return make_expr(ColumnName{std::move(parts)}, offset);
}

ExprPtr read_case(TokenStream& tokens) {
  const size_t offset = tokens.take().offset;
  Case node;
  if (!tokens.at("when")) {
    node.operand = read_expr(tokens);
  }
  do {
    tokens.expect("when");
    ExprPtr when = read_expr(tokens);
    tokens.expect("then");
    node.branches.push_back({std::move(when), read_expr(tokens)});
  } while (tokens.at("when"));
  if (tokens.accept("else")) {
    node.otherwise = read_expr(tokens);
  }
  tokens.expect("end");
  return make_expr(std::move(node), offset);
}

ExprPtr read_cast(TokenStream& tokens, Cast::Kind kind) {
  const size_t offset = tokens.take().offset;
  tokens.expect("(");
  ExprPtr operand = read_expr(tokens);
  tokens.expect("as");
  ExprPtr cast = make_expr(Cast{std::move(operand), read_type(tokens), kind}, offset);
  tokens.expect(")");
  return cast;
}

std::vector<ExprPtr> read_enclosed(TokenStream& tokens, std::string_view open,
                                   std::string_view close) {
  tokens.expect(open);
  std::vector<ExprPtr> list = tokens.at(close) ? std::vector<ExprPtr>() : read_expr_list(tokens);
  tokens.expect(close);
  return list;
}

ExprPtr read_struct(TokenStream& tokens) {
  const size_t offset = tokens.take().offset;
  StructLiteral node;
  do {
    std::string name =
        tokens.at(TokenKind::String) ? tokens.take().value : tokens.take_label().text;
    tokens.expect(":");
    node.fields.push_back({std::move(name), read_expr(tokens)});
  } while (tokens.accept(","));
  tokens.expect("}");
  return make_expr(std::move(node), offset);
}

ExprPtr read_subquery(TokenStream& tokens, Subquery::Kind kind, size_t offset) {
  return make_expr(Subquery{kind, read_parenthesized_query(tokens)}, offset);
}

ExprPtr read_parenthesized(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  if (at_query(tokens, 1)) {
    return read_subquery(tokens, Subquery::Kind::Scalar, offset);
  }
  tokens.expect("(");
  std::vector<ExprPtr> list = read_expr_list(tokens);
  tokens.expect(")");
  return list.size() == 1 ? std::move(list[0]) : make_expr(Row{std::move(list)}, offset);
}

// Null if the next word is not one that starts an operand with a syntax of its own.
ExprPtr try_read_keyword_operand(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  if (tokens.accept("null")) {
    return make_expr(Literal{Literal::Kind::Null}, offset);
  }
  if (tokens.accept("true")) {
    return make_expr(Literal{Literal::Kind::True}, offset);
  }
  if (tokens.accept("false")) {
    return make_expr(Literal{Literal::Kind::False}, offset);
  }
  if (tokens.accept("default")) {
    return make_expr(Default{}, offset);
  }
  if (tokens.at("case")) {
    return read_case(tokens);
  }
  if (tokens.accept("array")) {
    return tokens.at("(") ? read_subquery(tokens, Subquery::Kind::Array, offset)
                          : make_expr(ListLiteral{read_enclosed(tokens, "[", "]")}, offset);
  }
  if (!tokens.at("(", 1)) {
    const bool niladic = tokens.at_any(
        {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"});
    return niladic ? make_call(tokens.take().value, {}, offset) : nullptr;
  }
  if (tokens.at_any({"cast", "try_cast"})) {
    return read_cast(tokens, tokens.at("cast") ? Cast::Kind::Strict : Cast::Kind::Try);
  }
  if (tokens.accept("exists")) {
    return read_subquery(tokens, Subquery::Kind::Exists, offset);
  }
  if (tokens.accept("row")) {
    return make_expr(Row{read_enclosed(tokens, "(", ")")}, offset);
  }
  return nullptr;
}

ExprPtr read_named_operand(TokenStream& tokens) {
  if (ExprPtr operand = try_read_keyword_operand(tokens)) {
    return operand;
  }
  if (ExprPtr literal = try_read_typed_literal(tokens)) {
    return literal;
  }
  if (tokens.at("pg_catalog") && tokens.at("(", 3)) {
    tokens.accept_phrase({"pg_catalog", "."});
  }
  if (tokens.at("(", 1) && (tokens.at_name() || tokens.at_any({"left", "right"}))) {
    return read_call(tokens);
  }
  return read_column_name(tokens);
}

ExprPtr read_primary(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  if (tokens.at_label()) {
    return read_named_operand(tokens);
  }
  if (tokens.at(TokenKind::Number)) {
    return make_expr(Literal{Literal::Kind::Number, tokens.take().value}, offset);
  }
  if (tokens.at(TokenKind::String)) {
    return make_string(tokens.take().value, offset);
  }
  if (tokens.at(TokenKind::Bytes)) {
    return make_expr(Cast{make_string("\\x" + tokens.take().value, offset),
                          TypeName{.name = "bytea", .offset = offset}},
                     offset);
  }
  if (tokens.at(TokenKind::Parameter)) {
    return make_expr(Parameter{tokens.take_parameter()}, offset);
  }
  if (tokens.at("(")) {
    return read_parenthesized(tokens);
  }
  if (tokens.at("[")) {
    return make_expr(ListLiteral{read_enclosed(tokens, "[", "]")}, offset);
  }
  if (tokens.at("{")) {
    return read_struct(tokens);
  }
  if (tokens.at("*")) {
    return read_star(tokens, {}, offset);
  }
  tokens.fail("an expression");
}

// Follows the "[".
Expr::Node read_subscript(TokenStream& tokens, ExprPtr operand) {
  ExprPtr first = tokens.at(":") ? nullptr : read_expr(tokens);
  if (!tokens.accept(":")) {
    tokens.expect("]");
    return Subscript{std::move(operand), std::move(first)};
  }
  ExprPtr last = tokens.at("]") ? nullptr : read_expr(tokens);
  tokens.expect("]");
  return Slice{std::move(operand), std::move(first), std::move(last)};
}

}  // namespace

ExprPtr read_operand(TokenStream& tokens) {
  ExprPtr operand = read_primary(tokens);
  while (true) {
    const size_t offset = tokens.offset();
    if (tokens.accept("::")) {
      operand = make_expr(Cast{std::move(operand), read_type(tokens)}, offset);
    } else if (tokens.accept("[")) {
      operand = make_expr(read_subscript(tokens, std::move(operand)), offset);
    } else if (tokens.accept(".")) {
      operand = make_expr(FieldAccess{std::move(operand), tokens.take_label().text}, offset + 1);
    } else {
      return operand;
    }
    tokens.wrap();
  }
}

ExprPtr make_string(std::string text, size_t offset) {
  return make_expr(Literal{Literal::Kind::String, std::move(text)}, offset);
}

}  // namespace trawl::syntax
