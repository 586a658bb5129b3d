// Operators and calls: finds what kind of function a name means.

#include <algorithm>

#include "base/names.h"
#include "bind/call_form.h"
#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "bind/grouping.h"
#include "bind/query_vector.h"
#include "bind/rank_fusion.h"
#include "bind/template_catalog.h"
#include "bind/text_predicate.h"
#include "bind/text_search.h"

namespace trawl::binding {
namespace {

constexpr SqlState ambiguous_function{"42725"};

[[noreturn]] void fail_unknown_function(const std::string& name) {
  std::vector<std::string> candidates = {"coalesce", "nullif",     "unnest", "score",
                                         "snippet",  "row_number", "rank",   "dense_rank"};
  for (const ScalarFunction& function : scalar_functions()) {
    candidates.push_back(function.name);
  }
  for (const AggregateFunction& function : aggregate_functions()) {
    candidates.push_back(function.name);
  }
  throw error(sqlstate::undefined_function, "function {} does not exist", name)
      .with_hint(suggest_name(name, candidates));
}

// In a select list, unnest(list) and generate_series(..) give a row for each element.
Expr bind_set_returning(ExprBinder& binder, const syntax::Call& call) {
  Block& block = binder.block();
  const bool allowed = block.clause == Clause::SelectList || block.clause == Clause::GroupBy ||
                       block.clause == Clause::OrderBy;
  if (!allowed || block.inside_aggregate || binder.guard()) {
    throw error(sqlstate::feature_not_supported, "{} is not allowed in {}", call.name,
                !allowed                 ? to_string(block.clause)
                : block.inside_aggregate ? "an aggregate"
                                         : "a conditional expression")
        .with_hint("Move it to the FROM clause.");
  }
  std::vector<Expr> arguments = bind_arguments(binder, call);
  if (call.name == "unnest" && arguments.size() != 1) {
    throw error(sqlstate::undefined_function, "outside FROM, unnest takes one list");
  }
  Expr list = call.name == "unnest" ? arguments[0] : binder.call(call.name, std::move(arguments));
  if (block.steps.needs(list, DeferredSteps::Kind::Unnest)) {
    throw error(sqlstate::feature_not_supported, "calls of {} cannot be nested", call.name)
        .with_hint("Move the inner one to the FROM clause.");
  }
  return block.steps.add_unnest(make_unnested(binder.state(), std::move(list), call.name));
}

// `readers && $1` in WHERE, for a plan that is to be kept. Empty for any other operation.
std::optional<Expr> bind_open_list_test(ExprBinder& binder, const syntax::Operator& operation) {
  TemplateCatalog* catalog = TemplateCatalog::of(binder);
  const std::string& symbol = operation.symbol;
  if (catalog == nullptr || !catalog->opens_comparisons || binder.block().clause != Clause::Where ||
      (symbol != "&&" && symbol != "@>" && symbol != "<@") || operation.operands.size() != 2 ||
      operation.operands[0]->as<syntax::ColumnName>() == nullptr ||
      operation.operands[1]->as<syntax::Parameter>() == nullptr) {
    return std::nullopt;
  }
  const Expr column = binder.bind(*operation.operands[0]);
  const auto bind_test = [&operation, column](ExprBinder& with) {
    return apply_operator(with, operation.symbol, {column, with.bind(*operation.operands[1])});
  };
  const size_t first_use = catalog->fixed_uses.size();
  Expr test = bind_test(binder);
  if (!column.is<expr::ColumnRef>()) {
    return test;
  }
  const auto bind_list = [bind_test](ExprBinder& with) { return bind_test(with).argument(1); };
  return test.with_arguments(
      {test.argument(0), catalog->leave_open(test.argument(1), first_use, bind_list)});
}

}  // namespace

Expr bind_operator(ExprBinder& binder, const syntax::Operator& operation) {
  if (is_text_match(operation)) {
    return bind_text_match(binder, operation);
  }
  // Before the operands, which are likely to call to_tsvector() and to_tsquery().
  if (operation.symbol == "@@") {
    throw error(sqlstate::undefined_function, "operator does not exist: @@")
        .with_hint("Search text with column @@@ 'words', and rank it with ORDER BY score() DESC.");
  }
  if (std::optional<Expr> test = bind_open_list_test(binder, operation)) {
    return *test;
  }
  if (const auto& operands = operation.operands; operands.size() == 2) {
    if (auto distance = bind_open_distance(binder, operation.symbol, *operands[0], *operands[1])) {
      return *distance;
    }
  }
  return apply_operator(binder, operation.symbol, binder.bind_all(operation.operands));
}

Expr apply_operator(ExprBinder& binder, std::string_view symbol, std::vector<Expr> operands) {
  if (symbol.starts_with("!~~")) {
    return make_not(apply_operator(binder, symbol.substr(1), std::move(operands)));
  }

  const bool is_arithmetic =
      symbol.size() == 1 && std::string_view("+-*/%").find(symbol) != std::string_view::npos;
  if (is_arithmetic && std::ranges::all_of(operands, [](const Expr& operand) {
        return operand.type().id() == TypeId::Unknown;
      })) {
    throw error(ambiguous_function,
                "operator {} is not unique for quoted literals or text parameters alone", symbol)
        .with_hint("Cast an operand.");
  }
  if (operands.size() == 2 && symbol != "||") {
    operands[0] = read_beside(operands[0], operands[1].type(), binder.query());
    operands[1] = read_beside(operands[1], operands[0].type(), binder.query());
  }
  return binder.call(symbol, std::move(operands));
}

Expr bind_call(ExprBinder& binder, const syntax::Call& call, size_t offset) {
  if (is_text_search_function(call.name)) {
    return bind_text_search_function(binder, call, offset);
  }
  if (call.name == "rrf") {
    return bind_rank_fusion(binder, call, offset);
  }
  if (std::optional<Expr> query = bind_query_builder(binder, call)) {
    return *query;
  }
  reject_named_arguments(call);
  if (call.name == "grouping" || call.name == "grouping_id") {
    return bind_grouping_call(binder, call, offset);
  }
  if (call.over || call.ignores_nulls || is_window_function(call.name)) {
    return bind_window_call(binder, call);
  }
  if (const AggregateFunction* aggregate = find_aggregate_function(call.name)) {
    return bind_aggregate_call(binder, *aggregate, call);
  }
  const bool is_scalar = find_scalar_function(call.name) != nullptr;
  if (!is_scalar && !is_plain_call(call)) {
    fail_unknown_function(call.name);
  }
  require_plain_call(call);
  if (std::optional<Expr> conditional = bind_conditional_call(binder, call)) {
    return *conditional;
  }
  if (call.name == "unnest" || call.name == "generate_series") {
    return bind_set_returning(binder, call);
  }
  if (!is_scalar) {
    fail_unknown_function(call.name);
  }
  if (const auto& given = call.arguments; given.size() == 2) {
    if (auto distance = bind_open_distance(binder, call.name, *given[0].value, *given[1].value)) {
      return *distance;
    }
  }
  return binder.call(call.name, bind_arguments(binder, call));
}

std::vector<Expr> bind_arguments(ExprBinder& binder, const syntax::Call& call) {
  std::vector<Expr> arguments;
  arguments.reserve(call.arguments.size());
  for (const syntax::Argument& argument : call.arguments) {
    arguments.push_back(binder.bind(*argument.value));
  }
  return arguments;
}

plan::AggregateCall make_aggregate_call(StatementState& state, const AggregateFunction& function,
                                        std::vector<Expr> arguments) {
  const Signature signature = resolve_call(function, describe_arguments(arguments));
  convert_arguments(arguments, signature, state.query());
  return {state.make_column(signature.result, function.name), &function, std::move(arguments)};
}

Assignment make_unnested(StatementState& state, Expr list, std::string name) {
  if (list.type().id() == TypeId::Null) {
    list = convert(std::move(list), Type::list(Type()), state.query());
  }
  if (list.type().physical() != PhysicalType::List) {
    throw error(sqlstate::undefined_function, "unnest takes a list, not type {}",
                list.type().to_string());
  }
  return {state.make_column(list.type().element(), std::move(name)), list};
}

}  // namespace trawl::binding
