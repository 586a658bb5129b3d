// Function calls: the forms with keywords, aggregates' clauses and windows.

#include "base/error.h"
#include "base/names.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

void add_argument(Call& call, ExprPtr value) {
  call.arguments.push_back({"", std::move(value)});
}

void prepend_argument(Call& call, ExprPtr value) {
  call.arguments.insert(call.arguments.begin(), {"", std::move(value)});
}

void read_further_arguments(TokenStream& tokens, Call& call) {
  while (tokens.accept(",")) {
    add_argument(call, read_expr(tokens));
  }
}

// extract(year FROM d) is extract('year', d).
void read_extract(TokenStream& tokens, Call& call) {
  if (!tokens.at(TokenKind::Word) && !tokens.at(TokenKind::String)) {
    tokens.fail("a field, such as YEAR");
  }
  const Token& field = tokens.take();
  add_argument(call, make_string(field.value, field.offset));
  tokens.expect("from");
  add_argument(call, read_expr(tokens));
}

// position(a IN b) is position(b, a), as in PostgreSQL.
void read_position(TokenStream& tokens, Call& call) {
  add_argument(call, read_expr(tokens, Precedence::Range));
  tokens.expect("in");
  prepend_argument(call, read_expr(tokens));
}

// substring(s FROM a FOR n) and overlay(s PLACING t FROM a FOR n) keep their order.
void read_substring_or_overlay(TokenStream& tokens, Call& call) {
  add_argument(call, read_expr(tokens));
  if (call.name == "overlay" && tokens.accept("placing")) {
    add_argument(call, read_expr(tokens));
  }
  ExprPtr start = tokens.accept("from") ? read_expr(tokens) : nullptr;
  ExprPtr length = tokens.accept("for") ? read_expr(tokens) : nullptr;
  if (length && !start) {
    start = tokens.accept("from") ? read_expr(tokens)
                                  : make_expr(Literal{Literal::Kind::Number, "1"}, length->offset);
  }
  if (!start) {
    read_further_arguments(tokens, call);
    return;
  }
  add_argument(call, std::move(start));
  if (length) {
    add_argument(call, std::move(length));
  }
}

// trim(LEADING 'x' FROM s) is ltrim(s, 'x').
void read_trim(TokenStream& tokens, Call& call) {
  if (tokens.accept("leading")) {
    call.name = "ltrim";
  } else if (tokens.accept("trailing")) {
    call.name = "rtrim";
  } else {
    tokens.accept("both");
    call.name = "btrim";
  }
  if (!tokens.at("from")) {
    add_argument(call, read_expr(tokens));
  }
  if (tokens.accept("from")) {
    prepend_argument(call, read_expr(tokens));
  }
  read_further_arguments(tokens, call);
}

void read_inside_parentheses(TokenStream& tokens, Call& call) {
  if (call.name == "extract") {
    read_extract(tokens, call);
  } else if (call.name == "position") {
    read_position(tokens, call);
  } else if (call.name == "substring" || call.name == "overlay") {
    read_substring_or_overlay(tokens, call);
  } else if (call.name == "trim") {
    read_trim(tokens, call);
  } else if (tokens.at("*") && tokens.at(")", 1)) {
    call.star = tokens.accept("*");
  } else {
    call.distinct = !tokens.accept("all") && tokens.accept("distinct");
    call.arguments = read_arguments(tokens);
    call.order_by = read_order_by(tokens);
  }
}

void read_null_treatment(TokenStream& tokens, Call& call) {
  if (!tokens.accept_phrase({"respect", "nulls"})) {
    call.ignores_nulls |= tokens.accept_phrase({"ignore", "nulls"});
  }
}

// f(a) WITHIN GROUP (ORDER BY x DESC) is f(x, a, true).
void read_within_group(TokenStream& tokens, Call& call) {
  if (call.name != "percentile_cont" && call.name != "percentile_disc" && call.name != "mode") {
    tokens.fail_unsupported("WITHIN GROUP after " + call.name);
  }
  tokens.expect("within");
  tokens.expect("group");
  tokens.expect("(");
  std::vector<OrderKey> keys = read_order_by(tokens);
  if (keys.size() != 1) {
    tokens.fail("ORDER BY and one key");
  }
  prepend_argument(call, std::move(keys[0].expr));
  if (keys[0].descending) {
    add_argument(call, make_expr(Literal{Literal::Kind::True}, tokens.offset()));
  }
  tokens.expect(")");
}

FrameBound read_frame_bound(TokenStream& tokens) {
  if (tokens.accept_phrase({"unbounded", "preceding"})) {
    return {FrameBound::Kind::UnboundedPreceding};
  }
  if (tokens.accept_phrase({"unbounded", "following"})) {
    return {FrameBound::Kind::UnboundedFollowing};
  }
  if (tokens.accept_phrase({"current", "row"})) {
    return {FrameBound::Kind::CurrentRow};
  }
  ExprPtr distance = read_expr(tokens);
  if (tokens.accept("preceding")) {
    return {FrameBound::Kind::Preceding, std::move(distance)};
  }
  if (!tokens.accept("following")) {
    tokens.fail("PRECEDING or FOLLOWING");
  }
  return {FrameBound::Kind::Following, std::move(distance)};
}

Frame::Exclusion read_frame_exclusion(TokenStream& tokens) {
  if (!tokens.accept("exclude") || tokens.accept_phrase({"no", "others"})) {
    return Frame::Exclusion::None;
  }
  if (tokens.accept_phrase({"current", "row"})) {
    return Frame::Exclusion::CurrentRow;
  }
  if (tokens.accept("group")) {
    return Frame::Exclusion::Group;
  }
  tokens.expect("ties");
  return Frame::Exclusion::Ties;
}

bool at_frame(const TokenStream& tokens) {
  return tokens.at_any({"rows", "range", "groups"});
}

Frame read_frame(TokenStream& tokens) {
  const Token& unit = tokens.take();
  Frame frame{.unit = unit.value == "rows"    ? Frame::Unit::Rows
                      : unit.value == "range" ? Frame::Unit::Range
                                              : Frame::Unit::Groups,
              .end = {FrameBound::Kind::CurrentRow},
              .offset = unit.offset};
  const bool between = tokens.accept("between");
  frame.start = read_frame_bound(tokens);
  if (between) {
    tokens.expect("and");
    frame.end = read_frame_bound(tokens);
  }
  frame.exclusion = read_frame_exclusion(tokens);
  if (frame.start.kind > frame.end.kind ||
      frame.start.kind == FrameBound::Kind::UnboundedFollowing ||
      frame.end.kind == FrameBound::Kind::UnboundedPreceding) {
    throw error(sqlstate::windowing_error, "the frame ends before it starts").at(frame.offset);
  }
  return frame;
}

}  // namespace

ExprPtr read_call(TokenStream& tokens) {
  const size_t offset = tokens.offset();
  Call call{fold_name(tokens.take().value)};
  tokens.expect("(");
  read_inside_parentheses(tokens, call);
  read_null_treatment(tokens, call);
  tokens.expect(")");
  read_null_treatment(tokens, call);
  if (tokens.at("within") && tokens.at("group", 1)) {
    read_within_group(tokens, call);
  }
  if (tokens.accept_phrase({"filter", "("})) {
    tokens.expect("where");
    call.filter = read_expr(tokens);
    tokens.expect(")");
  }
  if (tokens.accept("over")) {
    call.over = std::make_unique<Window>(
        tokens.at("(") ? read_window(tokens) : Window{.base = tokens.take_name("a window")});
  }
  return make_expr(std::move(call), offset);
}

std::vector<Argument> read_arguments(TokenStream& tokens, EqualsSign equals) {
  std::vector<Argument> arguments;
  if (tokens.at(")")) {
    return arguments;
  }
  do {
    Argument argument;
    if (tokens.at_label() &&
        (tokens.at_any({"=>", ":="}, 1) || (equals == EqualsSign::Names && tokens.at("=", 1)))) {
      argument.name = tokens.take_label().text;
      tokens.take();
    } else if (!arguments.empty() && !arguments.back().name.empty()) {
      tokens.fail("name => value, since a positional argument cannot follow a named one");
    }
    argument.value = read_expr(tokens);
    arguments.push_back(std::move(argument));
  } while (tokens.accept(","));
  return arguments;
}

Window read_window(TokenStream& tokens) {
  Window window;
  tokens.expect("(");
  if (tokens.at_name() && !tokens.at("partition") && !at_frame(tokens)) {
    window.base = tokens.take_label();
  }
  if (tokens.accept("partition")) {
    tokens.expect("by");
    window.partition_by = read_expr_list(tokens);
  }
  window.order_by = read_order_by(tokens);
  if (at_frame(tokens)) {
    window.frame = read_frame(tokens);
  }
  tokens.expect(")");
  return window;
}

ExprPtr make_call(std::string name, std::vector<ExprPtr> arguments, size_t offset) {
  Call call{std::move(name)};
  for (ExprPtr& argument : arguments) {
    add_argument(call, std::move(argument));
  }
  return make_expr(std::move(call), offset);
}

}  // namespace trawl::syntax
