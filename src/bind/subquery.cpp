// Subqueries in expressions. Each becomes a dependent join that adds a column to the block's rows:
//
//   (SELECT ..)           Single          the value
//   EXISTS (..)           Mark            whether there is a row
//   x op ANY (..), IN     NullAwareMark   true, false or NULL
//   x op ALL (..)         NOT (x negated-op ANY (..))

#include <algorithm>

#include "bind/coercion.h"
#include "bind/comparison.h"
#include "bind/expr_binder.h"
#include "bind/query.h"
#include "bind/subquery_guard.h"
#include "bind/text_predicate.h"

namespace trawl::binding {
namespace {

Plan bind_nested_query(ExprBinder& binder, const syntax::Query& query) {
  if (binder.block().clause == Clause::Constant) {
    throw error(sqlstate::feature_not_supported, "a constant cannot hold a subquery");
  }
  return guard_subquery(binder, bind_query(binder.state(), query, &binder.scope()).plan);
}

// `subquery` has one column.
Expr add_single(ExprBinder& binder, Plan subquery) {
  plan::Join join{.kind = JoinKind::Single};
  if (const std::optional<Expr> guard = binder.guard(); guard && !has_at_most_one_row(subquery)) {
    join.conditions = {*guard};
  }
  const Column result = subquery.columns()[0];
  return binder.reuse_step(
      binder.block().steps.add_subquery(std::move(join), std::move(subquery), result));
}

Expr add_mark(ExprBinder& binder, Plan subquery, JoinKind kind, std::vector<Expr> membership) {
  const Column mark =
      binder.state().make_column(TypeId::Boolean, kind == JoinKind::Mark ? "exists" : "found");
  plan::Join join{.kind = kind, .membership = std::move(membership), .mark = mark};
  return binder.reuse_step(
      binder.block().steps.add_subquery(std::move(join), std::move(subquery), mark));
}

void require_one_column(const Plan& subquery) {
  if (subquery.columns().size() != 1) {
    throw error(sqlstate::syntax_error, "subquery must return only one column");
  }
}

std::vector<Expr> references(const Plan& plan) {
  std::vector<Expr> columns;
  for (const Column& column : plan.columns()) {
    columns.push_back(column.reference());
  }
  return columns;
}

// The aggregate takes over the subquery's ORDER BY, since no operator but a sort keeps order.
Expr bind_array_subquery(ExprBinder& binder, const Plan& subquery) {
  require_one_column(subquery);
  const auto* selection = subquery.as<plan::Project>();
  const Expr element = selection ? selection->columns[0].value : subquery.columns()[0].reference();
  Plan rows = selection ? subquery.input() : subquery;
  const Plan sorted = rows.is<plan::Limit>() ? rows.input() : rows;
  std::vector<SortKey> order;
  if (const auto* sort = sorted.as<plan::Sort>()) {
    order = sort->keys;
    rows = rows.is<plan::Limit>() ? rows : sorted.input();
  }
  plan::AggregateCall call =
      make_aggregate_call(binder.state(), *find_aggregate_function("array_agg"), {element});
  call.order = std::move(order);
  const Expr empty = make_literal(Value::nested(call.column.type, {}));
  return make_coalesce({add_single(binder, Plan(plan::Aggregate{{}, {call}}, {rows})), empty});
}

// Empty unless the test is a text predicate.
std::optional<std::string_view> text_operator(const syntax::Quantified& quantified) {
  const auto* symbol = std::get_if<std::string>(&quantified.test);
  return symbol != nullptr && is_text_operator(*symbol) ? std::optional<std::string_view>(*symbol)
                                                        : std::nullopt;
}

// The left side of ANY or ALL.
struct Operand {
  // They may be used more than once.
  std::vector<Expr> values;
  // For a text predicate: their names, weights and analyzers.
  QueryForm over;
};

Operand bind_operand(ExprBinder& binder, const syntax::Quantified& quantified) {
  Operand operand;
  if (text_operator(quantified)) {
    SearchedColumns searched = bind_searched_columns(binder, *quantified.operand);
    operand = {std::move(searched.texts), std::move(searched.over)};
  } else if (std::holds_alternative<syntax::QueryPtr>(quantified.candidates)) {
    operand.values = binder.bind_row(*quantified.operand);
  } else {
    operand.values = {binder.bind(*quantified.operand)};
  }
  for (Expr& value : operand.values) {
    value = binder.share(std::move(value));
  }
  return operand;
}

// For ALL, the negation of the test.
Expr make_any_test(ExprBinder& binder, const syntax::Quantified& quantified, const Operand& operand,
                   std::span<const Expr> right) {
  const bool all = quantified.kind == syntax::Quantified::Kind::All;
  const std::vector<Expr>& left = operand.values;
  if (const std::optional<std::string_view> symbol = text_operator(quantified)) {
    if (right.size() != 1) {
      throw error(sqlstate::syntax_error, "subquery has too many columns");
    }
    Expr match = make_text_match(binder, *symbol, {left, operand.over}, right[0]);
    return all ? make_not(std::move(match)) : match;
  }
  if (left.size() != right.size()) {
    throw error(sqlstate::syntax_error, "subquery has too {} columns",
                left.size() < right.size() ? "many" : "few");
  }
  if (const auto* comparator = std::get_if<syntax::Comparator>(&quantified.test)) {
    const CompareOp op = to_compare_op(*comparator);
    return compare_row_values(all ? negate(op) : op, left, right, binder.query());
  }
  const auto& symbol = std::get<std::string>(quantified.test);
  if (left.size() != 1) {
    throw error(sqlstate::undefined_function, "operator {} does not apply to rows", symbol);
  }
  Expr test = require_type(apply_operator(binder, symbol, {left[0], right[0]}), TypeId::Boolean,
                           all ? "ALL" : "ANY", binder.query());
  return all ? make_not(std::move(test)) : test;
}

Expr bind_any_of_rows(ExprBinder& binder, const syntax::Quantified& quantified, Operand left,
                      Plan rows) {
  for (Expr& value : left.values) {
    value = value.can_fail() ? binder.guarded(std::move(value)) : std::move(value);
  }
  std::vector<Expr> membership =
      split_conjuncts(make_any_test(binder, quantified, left, references(rows)));
  return add_mark(binder, std::move(rows), JoinKind::NullAwareMark, std::move(membership));
}

bool tests_equality(const syntax::Quantified& quantified) {
  const auto* comparator = std::get_if<syntax::Comparator>(&quantified.test);
  const bool all = quantified.kind == syntax::Quantified::Kind::All;
  return comparator != nullptr &&
         *comparator == (all ? syntax::Comparator::NotEqual : syntax::Comparator::Equal);
}

Expr bind_any_of_items(ExprBinder& binder, const syntax::Quantified& quantified,
                       const Operand& left, std::vector<Expr> items) {
  if (tests_equality(quantified)) {
    return is_among(left.values[0], items, binder.query());
  }
  if (items.empty() && text_operator(quantified)) {
    // False, but with a predicate for score() and snippet() to go by.
    return make_and({make_boolean(false), bind_any_of_items(binder, quantified, left, {Expr()})});
  }
  for (Expr& item : items) {
    item = make_any_test(binder, quantified, left, {&item, 1});
  }
  return make_or(std::move(items));
}

Expr bind_any_of_constants(ExprBinder& binder, const syntax::Quantified& quantified,
                           const Operand& left, const Value& list) {
  if (list.is_null()) {
    return text_operator(quantified) ? bind_any_of_items(binder, quantified, left, {Expr()})
                                     : make_literal(Value::null(TypeId::Boolean));
  }
  std::vector<Expr> items;
  for (const Value& item : list.children()) {
    // A list of text takes its type from its use too, so that a list parameter can hold dates.
    const bool quoted = item.type().id() == TypeId::Text && !item.is_null();
    items.push_back(quoted ? make_literal(Value::string(TypeId::Unknown, item.as_string()))
                    : item.is_null() ? Expr()
                                     : make_literal(item));
  }
  return bind_any_of_items(binder, quantified, left, std::move(items));
}

Expr bind_any_of_list(ExprBinder& binder, const syntax::Quantified& quantified, const Operand& left,
                      const syntax::Expr& candidates) {
  // Each is then a predicate by itself, so queries and plain words may mix, and all can be scored.
  if (const auto* written = candidates.as<syntax::ListLiteral>();
      written != nullptr && text_operator(quantified)) {
    return bind_any_of_items(binder, quantified, left, binder.bind_all(written->elements));
  }
  Expr list = binder.share(binder.bind(candidates));
  if (is_untyped(list.type())) {
    list = convert(std::move(list), Type::list(TypeId::Text), binder.query());
  }
  if (!list.type().is_list()) {
    throw error(sqlstate::wrong_object_type, "ANY and ALL need a list or a subquery, not type {}",
                list.type().to_string())
        .at(candidates.offset);
  }
  list = fold(std::move(list), binder.query());
  if (const Value* constant = list.literal()) {
    return bind_any_of_constants(binder, quantified, left, *constant);
  }
  if (tests_equality(quantified)) {
    return binder.call("equals_any", {left.values[0], list});
  }
  const Expr reached = list.can_fail() ? binder.guarded(list) : list;
  Plan elements(plan::Unnest{{make_unnested(binder.state(), reached, "element")}}, {Plan()});
  return make_case({make_is_null(list), make_literal(Value::null(TypeId::Boolean)),
                    bind_any_of_rows(binder, quantified, left, std::move(elements))});
}

}  // namespace

Expr bind_subquery(ExprBinder& binder, const syntax::Subquery& subquery) {
  Plan rows = bind_nested_query(binder, *subquery.query);
  switch (subquery.kind) {
    case syntax::Subquery::Kind::Scalar:
      require_one_column(rows);
      return add_single(binder, std::move(rows));
    case syntax::Subquery::Kind::Exists:
      return add_mark(binder, std::move(rows), JoinKind::Mark, {});
    case syntax::Subquery::Kind::Array:
      return bind_array_subquery(binder, rows);
  }
  unreachable();
}

std::vector<Expr> bind_row_subquery(ExprBinder& binder, const syntax::Query& query) {
  Plan rows = bind_nested_query(binder, query);
  if (rows.columns().size() == 1) {
    return {add_single(binder, std::move(rows))};
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < rows.columns().size(); ++i) {
    names.push_back(std::to_string(i));
  }
  const Expr packed = binder.make_struct(names, references(rows));
  const Assignment column{binder.state().make_column(packed.type(), "row"), packed};
  const Expr row = add_single(binder, Plan(plan::Project{{column}}, {std::move(rows)}));
  std::vector<Expr> fields;
  for (const std::string& name : names) {
    fields.push_back(binder.field_of(row, name));
  }
  return fields;
}

Expr bind_quantified(ExprBinder& binder, const syntax::Quantified& quantified) {
  Operand left = bind_operand(binder, quantified);
  Expr any;
  if (const auto* query = std::get_if<syntax::QueryPtr>(&quantified.candidates)) {
    any = bind_any_of_rows(binder, quantified, std::move(left), bind_nested_query(binder, **query));
  } else {
    any = bind_any_of_list(binder, quantified, left,
                           *std::get<syntax::ExprPtr>(quantified.candidates));
  }
  return quantified.kind == syntax::Quantified::Kind::All ? make_not(std::move(any)) : any;
}

}  // namespace trawl::binding
