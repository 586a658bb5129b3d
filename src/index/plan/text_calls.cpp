#include "index/plan/text_calls.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

bool is_call_of(const Expr& expression, std::string_view name) {
  const auto* call = expression.as<expr::Call>();
  return call != nullptr && call->function->name == name;
}

}  // namespace

bool is_text_predicate(const Expr& expression) {
  return is_call_of(expression, "@@@");
}

std::span<const Expr> texts_of(const Expr& predicate) {
  return std::span(predicate.arguments()).first(predicate.arguments().size() - 1);
}

bool has_fixed_query(const Expr& predicate) {
  const auto query = std::span(predicate.arguments()).subspan(texts_of(predicate).size());
  return std::ranges::none_of(query, [](const Expr& argument) {
    return argument.has_columns() || argument.is_volatile() || argument.can_fail();
  });
}

void for_each_text_predicate(const Expr& value, const std::function<void(const Expr&)>& visit) {
  if (is_text_predicate(value)) {
    visit(value);
  }
  for (const Expr& argument : value.arguments()) {
    for_each_text_predicate(argument, visit);
  }
}

// bm25(text, statistics, .., query)
std::optional<ScoreCall> as_score_call(const Expr& expression) {
  if (!is_call_of(expression, "bm25")) {
    return std::nullopt;
  }
  std::vector<Expr> arguments;
  std::vector<Expr> statistics;
  for (size_t i = 0; i < expression.arguments().size(); ++i) {
    (i % 2 == 0 ? arguments : statistics).push_back(expression.argument(i));
  }
  return ScoreCall{make_call("@@@", std::move(arguments)), std::move(statistics)};
}

// bm25_statistics(text, query [, the text's number])
std::optional<Expr> documents_of(const plan::AggregateCall& call, const Expr& predicate,
                                 size_t text) {
  if (call.function->name != "bm25_statistics" || call.filter ||
      call.duplicates != plan::Duplicates::Keep ||
      call.arguments[1] != predicate.arguments().back()) {
    return std::nullopt;
  }
  const Value* number = call.arguments.size() > 2 ? call.arguments[2].literal() : nullptr;
  const bool fits = number != nullptr && !number->is_null()
                        ? number->as_integer() == static_cast<Int128>(text)
                        : call.arguments.size() == 2 && text == 0;
  return fits ? std::optional(call.arguments[0]) : std::nullopt;
}

}  // namespace trawl::indexing
