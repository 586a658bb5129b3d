// Prefix, infix and postfix operators: a Pratt parser with PostgreSQL's precedence.

#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

std::optional<Comparator> comparator_of(std::string_view symbol) {
  static constexpr std::pair<std::string_view, Comparator> comparators[] = {
      {"=", Comparator::Equal},   {"<>", Comparator::NotEqual},
      {"<", Comparator::Less},    {"<=", Comparator::LessOrEqual},
      {">", Comparator::Greater}, {">=", Comparator::GreaterOrEqual},
      {"==", Comparator::Equal},
  };
  for (const auto& [text, comparator] : comparators) {
    if (text == symbol) {
      return comparator;
    }
  }
  return std::nullopt;
}

Precedence symbol_precedence(std::string_view symbol) {
  if (comparator_of(symbol)) {
    return Precedence::Comparison;
  }
  if (symbol == "+" || symbol == "-") {
    return Precedence::Additive;
  }
  if (symbol == "*" || symbol == "/" || symbol == "%") {
    return Precedence::Multiplicative;
  }
  return symbol == "^" ? Precedence::Power : Precedence::OtherOperator;
}

// Of the infix or postfix operator that is next, if any.
Precedence next_precedence(const TokenStream& tokens) {
  if (tokens.at(TokenKind::Operator)) {
    return symbol_precedence(tokens.peek().value);
  }
  if (!tokens.at(TokenKind::Word)) {
    return Precedence::None;
  }
  if (tokens.at("and")) {
    return Precedence::And;
  }
  if (tokens.at("or")) {
    return Precedence::Or;
  }
  if (tokens.at_any({"is", "isnull", "notnull"})) {
    return Precedence::Is;
  }
  if (tokens.at_any({"between", "in", "like", "ilike", "similar"}, tokens.at("not") ? 1 : 0)) {
    return Precedence::Range;
  }
  if ((tokens.at("at") && tokens.at("time", 1)) || tokens.at("collate")) {
    return Precedence::TimeZone;
  }
  return Precedence::None;
}

ExprPtr negate_if(bool negated, ExprPtr expr) {
  const size_t offset = expr->offset;
  return negated ? make_expr(Not{std::move(expr)}, offset) : std::move(expr);
}

ExprPtr read_prefixed(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  if (tokens.accept("not")) {
    return make_expr(Not{read_expr(tokens, Precedence::Not)}, offset);
  }
  if (!tokens.at_any({"-", "+", "~", "@", "|/", "||/"})) {
    return read_operand(tokens);
  }
  const std::string& symbol = tokens.take().value;
  const bool sign = symbol == "-" || symbol == "+";
  ExprPtr operand = read_expr(tokens, sign ? Precedence::Sign : Precedence::OtherOperator);
  // The sign joins the number, so that -2147483648 is an INTEGER.
  auto* number = std::get_if<Literal>(&operand->node);
  if (symbol == "-" && number != nullptr && number->kind == Literal::Kind::Number) {
    number->text = number->text.starts_with('-') ? number->text.substr(1) : "-" + number->text;
    operand->offset = offset;
    return operand;
  }
  return make_expr(Operator{symbol, expr_list(std::move(operand))}, offset);
}

ExprPtr read_logical(TokenStream& tokens, ExprPtr left, Precedence precedence) {
  const size_t offset = tokens.offset();
  const bool is_and = precedence == Precedence::And;
  Logical chain{is_and ? Logical::Kind::And : Logical::Kind::Or, expr_list(std::move(left))};
  while (tokens.accept(is_and ? "and" : "or")) {
    chain.operands.push_back(read_expr(tokens, precedence));
  }
  return make_expr(std::move(chain), offset);
}

ExprPtr read_is(TokenStream& tokens, ExprPtr left) {
  const size_t offset = tokens.offset();
  const auto test = [&](IsTest::Kind kind) {
    return make_expr(IsTest{kind, std::move(left)}, offset);
  };
  if (!tokens.accept("is")) {
    return test(tokens.take().value == "isnull" ? IsTest::Kind::Null : IsTest::Kind::NotNull);
  }
  const bool negated = tokens.accept("not");
  if (tokens.accept("null")) {
    return test(negated ? IsTest::Kind::NotNull : IsTest::Kind::Null);
  }
  if (tokens.accept("true")) {
    return negate_if(negated, test(IsTest::Kind::True));
  }
  if (tokens.accept("false")) {
    return negate_if(negated, test(IsTest::Kind::False));
  }
  if (tokens.accept("unknown")) {
    return negate_if(negated, test(IsTest::Kind::Unknown));
  }
  if (!tokens.accept_phrase({"distinct", "from"})) {
    tokens.fail("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
  }
  return make_expr(Comparison{negated ? Comparator::NotDistinct : Comparator::Distinct,
                              std::move(left), read_expr(tokens, Precedence::Is)},
                   offset);
}

bool at_quantifier(const TokenStream& tokens) {
  return tokens.at_any({"any", "some", "all"});
}

ExprPtr read_quantified(TokenStream& tokens, ExprPtr left, decltype(Quantified::test) test,
                        size_t offset) {
  const bool all = tokens.take().value == "all";
  Quantified node{all ? Quantified::Kind::All : Quantified::Kind::Any, std::move(test),
                  std::move(left)};
  if (at_query(tokens, 1)) {
    node.candidates = read_parenthesized_query(tokens);
  } else {
    tokens.expect("(");
    node.candidates = read_expr(tokens);
    tokens.expect(")");
  }
  return make_expr(std::move(node), offset);
}

ExprPtr read_between(TokenStream& tokens, ExprPtr left, size_t offset) {
  Between node{std::move(left)};
  node.symmetric = !tokens.accept("asymmetric") && tokens.accept("symmetric");
  node.low = read_expr(tokens, Precedence::Not);
  tokens.expect("and");
  node.high = read_expr(tokens, Precedence::Range);
  return make_expr(std::move(node), offset);
}

ExprPtr read_in(TokenStream& tokens, ExprPtr left, size_t offset) {
  if (tokens.at("(") && at_query(tokens, 1)) {
    return make_expr(Quantified{Quantified::Kind::Any, Comparator::Equal, std::move(left),
                                read_parenthesized_query(tokens)},
                     offset);
  }
  if (tokens.at(TokenKind::Parameter)) {
    tokens.fail("\"(\". For a list parameter, write = ANY($1)");
  }
  tokens.expect("(");
  ExprPtr list = make_expr(InList{std::move(left), read_expr_list(tokens)}, offset);
  tokens.expect(")");
  return list;
}

ExprPtr read_like(TokenStream& tokens, ExprPtr left, bool negated, size_t offset) {
  const std::string symbol = tokens.take().value == "like" ? "~~" : "~~*";
  if (at_quantifier(tokens)) {
    return read_quantified(tokens, std::move(left), negated ? "!" + symbol : symbol, offset);
  }
  std::vector<ExprPtr> operands = expr_list(std::move(left), read_expr(tokens, Precedence::Range));
  if (tokens.accept("escape")) {
    operands.push_back(read_expr(tokens, Precedence::Range));
  }
  return negate_if(negated, make_expr(Operator{symbol, std::move(operands)}, offset));
}

ExprPtr read_range(TokenStream& tokens, ExprPtr left) {
  const size_t offset = tokens.offset();
  const bool negated = tokens.accept("not");
  if (tokens.accept("between")) {
    return negate_if(negated, read_between(tokens, std::move(left), offset));
  }
  if (tokens.accept("in")) {
    return negate_if(negated, read_in(tokens, std::move(left), offset));
  }
  if (tokens.at("similar")) {
    tokens.fail_unsupported("SIMILAR TO");
  }
  return read_like(tokens, std::move(left), negated, offset);
}

ExprPtr read_time_zone_or_collation(TokenStream& tokens, ExprPtr left) {
  const size_t offset = tokens.offset();
  if (tokens.accept("collate")) {
    if (tokens.peek().value != "C" && tokens.peek().value != "POSIX") {
      tokens.fail_unsupported("a collation other than \"C\"");
    }
    tokens.take();
    return left;
  }
  tokens.expect("at");
  tokens.expect("time");
  tokens.expect("zone");
  return make_call("timezone", expr_list(read_expr(tokens, Precedence::TimeZone), std::move(left)),
                   offset);
}

ExprPtr read_symbol(TokenStream& tokens, ExprPtr left, Precedence precedence) {
  // `a=%s` has a placeholder, but `a %s` is a remainder.
  if (!tokens.at("%") && tokens.at_percent_placeholder()) {
    tokens.fail("an operator");
  }
  const Token& symbol = tokens.take();
  const std::optional<Comparator> comparator = comparator_of(symbol.value);
  if (at_quantifier(tokens)) {
    return comparator ? read_quantified(tokens, std::move(left), *comparator, symbol.offset)
                      : read_quantified(tokens, std::move(left), symbol.value, symbol.offset);
  }
  ExprPtr right = read_expr(tokens, precedence);
  if (!comparator) {
    return make_expr(Operator{symbol.value, expr_list(std::move(left), std::move(right))},
                     symbol.offset);
  }
  if (next_precedence(tokens) == Precedence::Comparison) {
    tokens.fail("AND or OR between two comparisons");
  }
  return make_expr(Comparison{*comparator, std::move(left), std::move(right)}, symbol.offset);
}

ExprPtr read_infix(TokenStream& tokens, ExprPtr left, Precedence precedence) {
  if (tokens.at(TokenKind::Operator)) {
    return read_symbol(tokens, std::move(left), precedence);
  }
  if (precedence == Precedence::Is) {
    return read_is(tokens, std::move(left));
  }
  if (precedence == Precedence::Range) {
    return read_range(tokens, std::move(left));
  }
  if (precedence == Precedence::TimeZone) {
    return read_time_zone_or_collation(tokens, std::move(left));
  }
  return read_logical(tokens, std::move(left), precedence);
}

}  // namespace

ExprPtr read_expr(TokenStream& tokens, Precedence floor) {
  const Nesting nesting(tokens);
  ExprPtr left = read_prefixed(tokens);
  for (Precedence next = next_precedence(tokens); next > floor; next = next_precedence(tokens)) {
    tokens.wrap();
    left = read_infix(tokens, std::move(left), next);
  }
  return left;
}

std::vector<ExprPtr> read_expr_list(TokenStream& tokens) {
  std::vector<ExprPtr> list;
  do {
    list.push_back(read_expr(tokens));
  } while (tokens.accept(","));
  return list;
}

}  // namespace trawl::syntax
