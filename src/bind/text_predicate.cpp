#include "bind/text_predicate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bind/call_form.h"
#include "bind/coercion.h"
#include "bind/column_analyzer.h"
#include "bind/template_catalog.h"
#include "function/search/text_query.h"
#include "function/search/text_search.h"

namespace trawl::binding {
namespace {

Expr text_literal(std::string text) {
  return make_literal(Value::text(std::move(text)));
}

// Empty for NULL.
std::string bind_constant_text(ExprBinder& binder, const syntax::Expr& written) {
  const Expr text =
      fold(require_type(binder.bind(written), TypeId::Text, "with_analyzer", binder.query()),
           binder.query());
  if (text.literal() == nullptr) {
    throw error(sqlstate::invalid_parameter_value,
                "with_analyzer() takes its options and its name as constants")
        .at(written.offset);
  }
  return text.literal()->is_null() ? "" : text.literal()->as_string();
}

double bind_weight(ExprBinder& binder, const syntax::Expr& written) {
  const Expr weight = fold(require_type(binder.bind(written), TypeId::Float64, "^", binder.query()),
                           binder.query());
  const Value* value = weight.literal();
  const bool is_sound =
      value != nullptr && !value->is_null() && value->as_double() >= 0 && value->as_double() <= 1e9;
  if (!is_sound) {
    throw error(sqlstate::invalid_parameter_value,
                "a column's weight must be a constant from 0 to 1e9")
        .at(written.offset);
  }
  return std::abs(value->as_double());
}

struct SearchedText {
  Expr value;
  // What a query may call it.
  std::string name;
  std::string options;
};

std::string name_of(const syntax::Expr& text) {
  const auto* cast = text.as<syntax::Cast>();
  const auto* name = (cast != nullptr ? *cast->operand : text).as<syntax::ColumnName>();
  return name != nullptr ? name->parts.back() : "";
}

// `text` or `with_analyzer(text, options [, name])`
SearchedText bind_searched_text(ExprBinder& binder, const syntax::Expr& written) {
  const auto* call = written.as<syntax::Call>();
  if (call == nullptr || call->name != "with_analyzer" || !is_plain_call(*call)) {
    const Expr value = binder.bind(written);
    return {value, name_of(written),
            at_offset(written.offset, [&] { return find_analyzer(binder, value).value_or(""); })};
  }
  const std::vector<NamedParameter> parameters{{"text"}, {"options"}, {"name", Value()}};
  const std::vector<const syntax::Expr*> placed = place_arguments(*call, parameters);
  return {binder.bind(*placed[0]),
          placed[2] != nullptr ? bind_constant_text(binder, *placed[2]) : name_of(*placed[0]),
          at_offset(placed[1]->offset, [&] {
            return to_string(parse_text_options(bind_constant_text(binder, *placed[1])));
          })};
}

// `text` or `text ^ weight`
QueryForm bind_searched_column(ExprBinder& binder, const syntax::Expr& written,
                               std::vector<Expr>& texts) {
  const auto* power = written.as<syntax::Operator>();
  const bool has_weight = power != nullptr && power->symbol == "^" && power->operands.size() == 2;
  SearchedText text = bind_searched_text(binder, has_weight ? *power->operands[0] : written);
  texts.push_back(std::move(text.value));
  QueryForm column{QueryForm::Kind::Column, std::move(text.name),
                   has_weight ? bind_weight(binder, *power->operands[1]) : 1};
  if (!text.options.empty()) {
    column.children.push_back({QueryForm::Kind::Options, std::move(text.options)});
  }
  return column;
}

// The query with which `@@@` does what the operator does with `operand`.
Expr query_for(ExprBinder& binder, std::string_view symbol, Expr operand) {
  if (symbol != "@@@" && operand.type() == text_query_type()) {
    throw error(sqlstate::undefined_function, "{} takes plain words", symbol)
        .with_hint("Use @@@ with a query.");
  }
  if (symbol == "&&&") {
    return binder.call("match", {std::move(operand), text_literal("and")});
  }
  return symbol == "###" ? binder.call("phrase", {std::move(operand)}) : operand;
}

Expr describe_columns(ExprBinder& binder, Expr query, QueryForm over) {
  over.children.emplace_back();
  return binder.call("over_columns", {std::move(query), text_literal(to_string(over))});
}

bool names_a_field(const QueryForm& form) {
  return form.kind == QueryForm::Kind::Field || std::ranges::any_of(form.children, names_a_field);
}

// What the calls above would be folded to, which costs a kept plan as much as a search does.
Expr spell_words(std::string_view symbol, const Value& words, std::optional<QueryForm> over) {
  using enum QueryForm::Kind;
  QueryForm form{symbol == "&&&" ? All : (symbol == "###" ? Phrase : Any), words.as_string()};
  if (over) {
    over->children.push_back(std::move(form));
    form = std::move(*over);
  }
  return make_literal(Value::nested(text_query_type(), {Value::text(to_string(form))}));
}

bool is_words(const Value* value) {
  return value != nullptr && !value->is_null() &&
         (value->type().id() == TypeId::Text || value->type().id() == TypeId::Unknown);
}

Expr query_over(ExprBinder& binder, std::string_view symbol, Expr operand, QueryForm over) {
  const size_t columns = over.children.size();
  const bool is_plain = std::ranges::all_of(over.children, [](const QueryForm& column) {
    return column.number == 1 && column.children.empty();
  });
  const bool is_shorthand = symbol == "&&&" || symbol == "###";
  if (is_words(operand.literal()) && (is_shorthand || !is_plain)) {
    return spell_words(symbol, *operand.literal(),
                       is_plain && columns == 1 ? std::nullopt : std::optional(std::move(over)));
  }
  Expr query = query_for(binder, symbol, std::move(operand));
  // A built query may name a column, and its statistics are counted column by column.
  const bool needs_columns = query.type() == text_query_type() && (symbol == "@@@" || columns > 1);
  if ((!is_plain || needs_columns) && as_query_type(query.type())) {
    query = describe_columns(binder, std::move(query), std::move(over));
  }
  query = fold(std::move(query), binder.query());
  if (const Value* value = query.literal();
      value != nullptr && !value->is_null() && needs_columns) {
    // An unknown field is an error even if the table is empty.
    if (const QueryForm form = form_of(*value); names_a_field(form)) {
      analyze_query(form, columns);
    }
  }
  return query;
}

// Its elements may be queries and plain words alike.
Expr bind_query_list(ExprBinder& binder, const syntax::Expr& written) {
  const auto* list = written.as<syntax::ListLiteral>();
  if (list == nullptr) {
    return binder.bind(written);
  }
  std::vector<Expr> queries = binder.bind_all(list->elements);
  for (Expr& query : queries) {
    if (query.type() != text_query_type()) {
      query = binder.call("match", {std::move(query)});
    }
  }
  return binder.make_list(std::move(queries));
}

// The elements are analyzed as `@@@` would analyze their list.
Expr bind_matching_elements(ExprBinder& binder, const syntax::Expr& list,
                            const syntax::Expr& query) {
  std::vector<Expr> arguments;
  QueryForm over{QueryForm::Kind::Over};
  over.children.push_back(bind_searched_column(binder, list, arguments));
  arguments.push_back(binder.bind(query));
  if (as_query_type(arguments.back().type())) {
    arguments.back() = describe_columns(binder, arguments.back(), std::move(over));
  }
  return binder.call("matching_elements", std::move(arguments));
}

std::vector<NamedParameter> parameters_of(std::string_view builder) {
  if (builder == "matching_elements") {
    return {{"list"}, {"query"}};
  }
  if (builder == "analyzer_of") {
    return {{"text"}};
  }
  if (builder == "match") {
    return {{"text"}, {"operator", Value::text("or")}, {"fuzziness", Value::bigint(0)}};
  }
  if (builder == "phrase") {
    return {{"text"}, {"slop", Value::bigint(0)}};
  }
  if (builder == "boost") {
    return {{"query"}, {"factor"}};
  }
  if (builder == "demote") {
    return {{"positive"}, {"negative"}, {"factor"}};
  }
  if (builder == "bool_query") {
    const Value none = Value::nested(Type::list(TypeId::Text), {});
    return {{"must", none}, {"should", none}, {"must_not", none}};
  }
  return {};
}

}  // namespace

bool is_text_operator(std::string_view symbol) {
  return symbol == "@@@" || symbol == "|||" || symbol == "&&&" || symbol == "###";
}

SearchedColumns bind_searched_columns(ExprBinder& binder, const syntax::Expr& written) {
  SearchedColumns searched;
  const auto add = [&](const syntax::Expr& column) {
    searched.over.children.push_back(bind_searched_column(binder, column, searched.texts));
  };
  if (const auto* row = written.as<syntax::Row>()) {
    for (const syntax::ExprPtr& field : row->fields) {
      add(*field);
    }
  } else {
    add(written);
  }
  return searched;
}

Expr make_text_match(ExprBinder& binder, std::string_view symbol, SearchedColumns searched,
                     Expr query) {
  searched.texts.push_back(query_over(binder, symbol, std::move(query), std::move(searched.over)));
  return binder.call("@@@", std::move(searched.texts));
}

bool is_text_match(const syntax::Operator& operation) {
  return is_text_operator(operation.symbol) && operation.operands.size() == 2;
}

Expr bind_text_match(ExprBinder& binder, const syntax::Operator& operation) {
  SearchedColumns searched = bind_searched_columns(binder, *operation.operands[0]);
  std::vector<Expr> arguments = std::move(searched.texts);
  const auto bind_operand = [&operation, over = std::move(searched.over)](ExprBinder& within) {
    return query_over(within, operation.symbol, within.bind(*operation.operands[1]), over);
  };
  TemplateCatalog* catalog = TemplateCatalog::of(binder);
  const size_t first_use = catalog != nullptr ? catalog->fixed_uses.size() : 0;
  Expr query = bind_operand(binder);
  // Elsewhere, two spellings of one expression have to be equal, as for GROUP BY.
  if (catalog != nullptr && binder.block().clause == Clause::Where &&
      std::ranges::all_of(arguments, &Expr::has_columns)) {
    query = catalog->leave_open(std::move(query), first_use, bind_operand);
  }
  arguments.push_back(std::move(query));
  return binder.call("@@@", std::move(arguments));
}

std::optional<Expr> bind_query_builder(ExprBinder& binder, const syntax::Call& call) {
  if (call.name == "with_analyzer") {
    throw error(sqlstate::syntax_error, "with_analyzer() can only stand for a searched text")
        .with_hint("Write with_analyzer(body, 'stemmer=english') @@@ 'words'.");
  }
  const std::vector<NamedParameter> parameters = parameters_of(call.name);
  if (parameters.empty() || !is_plain_call(call)) {
    return std::nullopt;
  }
  std::vector<const syntax::Expr*> placed = place_arguments(call, parameters);
  if (call.name == "matching_elements") {
    return bind_matching_elements(binder, *placed[0], *placed[1]);
  }
  if (call.name == "analyzer_of") {
    const std::optional<std::string> options = find_analyzer(binder, binder.bind(*placed[0]));
    return options ? text_literal(*options) : make_literal(Value::null(TypeId::Text));
  }
  while (placed.size() > 1 && placed.back() == nullptr) {
    placed.pop_back();
  }
  std::vector<Expr> arguments;
  for (size_t i = 0; i < placed.size(); ++i) {
    if (placed[i] == nullptr) {
      arguments.push_back(make_literal(parameters[i].fallback.value_or(Value())));
    } else {
      arguments.push_back(call.name == "bool_query" ? bind_query_list(binder, *placed[i])
                                                    : binder.bind(*placed[i]));
    }
  }
  return binder.call(call.name, std::move(arguments));
}

}  // namespace trawl::binding
