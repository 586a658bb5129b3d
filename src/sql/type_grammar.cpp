// Type names, and the literals that start with one.

#include "base/names.h"
#include "sql/grammar.h"

namespace trawl::syntax {
namespace {

void read_struct_fields(TokenStream& tokens, TypeName& type) {
  tokens.expect("(");
  do {
    type.field_names.push_back(tokens.take_label().text);
    type.children.push_back(read_type(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
}

void read_key_and_value(TokenStream& tokens, TypeName& type) {
  tokens.expect("(");
  type.children.push_back(read_type(tokens));
  tokens.expect(",");
  type.children.push_back(read_type(tokens));
  tokens.expect(")");
}

TypeName read_element_type(TokenStream& tokens) {
  TypeName type{.offset = tokens.offset()};
  tokens.accept_phrase({"pg_catalog", "."});
  type.name = fold_name(tokens.take_name("a type").text);
  if (type.name == "struct" || type.name == "row") {
    type.name = "struct";
    read_struct_fields(tokens, type);
    return type;
  }
  if (type.name == "map") {
    read_key_and_value(tokens, type);
    return type;
  }
  if (type.name == "double") {
    tokens.accept("precision");
  } else if ((type.name == "character" || type.name == "char") && tokens.accept("varying")) {
    type.name = "varchar";
  }
  if (tokens.accept("(")) {
    do {
      type.modifiers.push_back(tokens.take_integer());
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  if (type.name == "timestamp" || type.name == "time") {
    if (tokens.accept_phrase({"with", "time", "zone"})) {
      type.name += "tz";
    } else {
      tokens.accept_phrase({"without", "time", "zone"});
    }
  } else if (type.name.find("int") != std::string::npos && tokens.accept("unsigned")) {
    type.name = "u" + type.name;
  }
  return type;
}

// The unit in the singular, or "" if none is at `ahead`.
std::string_view interval_unit(const TokenStream& tokens, size_t ahead = 0) {
  for (const std::string_view plural : {"years", "months", "weeks", "days", "hours", "minutes",
                                        "seconds", "milliseconds", "microseconds"}) {
    const std::string_view singular = plural.substr(0, plural.size() - 1);
    if (tokens.at_any({singular, plural}, ahead)) {
      return singular;
    }
  }
  return "";
}

// `DAY TO SECOND`. A single unit is both, and both are empty if there is none.
struct IntervalUnits {
  std::string first;
  std::string last;
};

// TPC-H writes `DAY (3)`.
IntervalUnits read_interval_units(TokenStream& tokens) {
  const std::string first(interval_unit(tokens));
  IntervalUnits units{first, first};
  if (first.empty()) {
    return units;
  }
  tokens.take();
  if (tokens.at("to") && !interval_unit(tokens, 1).empty()) {
    tokens.take();
    units.last = interval_unit(tokens);
    tokens.take();
  }
  if (tokens.accept("(")) {
    tokens.take_integer();
    tokens.expect(")");
  }
  return units;
}

bool has_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

// Spells out what the units say of the text, so that a cast can read it by itself.
std::string with_units(std::string text, const IntervalUnits& units) {
  if (has_only(text, "+-0123456789. ") && text.find('-', 1) == std::string::npos) {
    // In '1 2' DAY TO HOUR, the last number is hours.
    const size_t gap = text.find(' ', text.find_first_of("0123456789"));
    if (units.last == "hour" && text.find_first_not_of(' ', gap) != std::string::npos) {
      text.insert(gap, " day");
    }
    return text + " " + units.last;
  }
  // '1:30' would be hours and minutes.
  const size_t colon = text.find(':');
  if (units.first == "minute" && units.last == "second" && colon != std::string::npos &&
      colon == text.rfind(':')) {
    text.insert(text.find_last_not_of("0123456789:", colon) + 1, "0:");
  }
  return text;
}

ExprPtr make_interval(std::string text, size_t offset) {
  return make_expr(
      Cast{make_string(std::move(text), offset), TypeName{.name = "interval", .offset = offset}},
      offset);
}

// INTERVAL '3 days' or INTERVAL '3' DAY. As in PostgreSQL, the last unit also drops what is finer.
ExprPtr read_interval_literal(TokenStream& tokens) {
  const size_t offset = tokens.take().offset;
  const std::string& text = tokens.take().value;
  const IntervalUnits units = read_interval_units(tokens);
  const std::string& unit = units.last;
  if (unit.empty()) {
    return make_interval(text, offset);
  }
  ExprPtr interval = make_interval(with_units(text, units), offset);
  // '1-2' is a year and two months.
  const bool has_finer_months = unit == "year" && text.find('-', 1) != std::string::npos;
  const bool is_whole = has_only(text, "+-0123456789 ") && !has_finer_months;
  if (is_whole || unit.ends_with("second") || unit == "week") {
    return interval;
  }
  return make_call("date_trunc", expr_list(make_string(unit, offset), std::move(interval)), offset);
}

// INTERVAL 3 DAY, INTERVAL $1 DAY or INTERVAL (n + 1) DAY, as in DuckDB and Spark.
ExprPtr try_read_interval_multiple(TokenStream& tokens) {
  size_t unit_ahead = tokens.at("-", 1) ? 3 : 2;
  if (tokens.at("(", 1)) {
    unit_ahead = tokens.after_parentheses(1);
  } else if (!tokens.at(TokenKind::Number, unit_ahead - 1) &&
             !tokens.at(TokenKind::Parameter, unit_ahead - 1)) {
    return nullptr;
  }
  if (interval_unit(tokens, unit_ahead).empty()) {
    return nullptr;
  }
  const size_t offset = tokens.take().offset;
  ExprPtr count = read_expr(tokens, Precedence::Sign);
  ExprPtr unit = make_interval("1 " + read_interval_units(tokens).last, offset);
  return make_expr(Operator{"*", expr_list(std::move(unit), std::move(count))}, offset);
}

bool at_typed_literal(const TokenStream& tokens) {
  size_t ahead = tokens.at_any({"precision", "varying"}, 1) ? 2 : 1;
  if (tokens.at("(", ahead) && tokens.at(TokenKind::Number, ahead + 1)) {
    ahead = tokens.after_parentheses(ahead);
  }
  if (tokens.at_any({"with", "without"}, ahead) && tokens.at("time", ahead + 1)) {
    ahead += 3;
  }
  return tokens.at_name() && tokens.at(TokenKind::String, ahead);
}

}  // namespace

TypeName read_type(TokenStream& tokens) {
  const Nesting nesting(tokens);
  TypeName type = read_element_type(tokens);
  while (tokens.at_any({"[", "array"})) {
    tokens.wrap();
    TypeName list{.name = "list", .offset = type.offset};
    list.children.push_back(std::move(type));
    tokens.accept("array");
    if (tokens.accept("[") && !tokens.accept("]")) {
      list.name = "array";
      list.modifiers.push_back(tokens.take_integer());
      tokens.expect("]");
    }
    type = std::move(list);
  }
  return type;
}

ExprPtr try_read_typed_literal(TokenStream& tokens) {
  if (tokens.at("interval")) {
    return tokens.at(TokenKind::String, 1) ? read_interval_literal(tokens)
                                           : try_read_interval_multiple(tokens);
  }
  if (!at_typed_literal(tokens)) {
    return nullptr;
  }
  TypeName type = read_element_type(tokens);
  const size_t type_offset = type.offset;
  const size_t text_offset = tokens.offset();
  return make_expr(Cast{make_string(tokens.take_string("a string"), text_offset), std::move(type)},
                   type_offset);
}

}  // namespace trawl::syntax
