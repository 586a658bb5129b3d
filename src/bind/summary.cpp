#include "bind/summary.h"

#include "bind/expr_binder.h"
#include "bind/query.h"

namespace trawl {
namespace {

class Summarizer {
 public:
  explicit Summarizer(binding::StatementState& state) : state_(state) {}

  Plan summarize(const Plan& rows) {
    const Expr count = aggregate("count", {});
    for (const Column& column : rows.columns()) {
      const Expr value = column.reference();
      const Expr no_number = make_literal(Value::null(TypeId::Float64));
      const Expr number = column.type.is_numeric() ? make_cast(value, TypeId::Float64) : no_number;
      const Expr ordered = column.type.is_nested() ? no_number : value;
      next_ = 0;
      add("column_name", make_literal(Value::text(column.name)));
      add("column_type", make_literal(Value::text(column.type.to_string())));
      add("min", make_cast(aggregate("min", {ordered}), TypeId::Text));
      add("max", make_cast(aggregate("max", {ordered}), TypeId::Text));
      add("approx_unique", aggregate("approx_count_distinct", {value}));
      add("avg", aggregate("avg", {number}));
      add("std", aggregate("stddev", {number}));
      add("count", count);
      add("null_count", make_call("-", {count, aggregate("count", {value})}));
    }
    plan::Unnest unnest;
    std::vector<Column> columns;
    for (auto& [name, values] : lists_) {
      unnest.lists.push_back(
          binding::make_unnested(state_, make_call("list_value", std::move(values)), name));
      columns.push_back(unnest.lists.back().column);
    }
    return make_selection(Plan(std::move(unnest), {Plan(std::move(aggregate_), {rows})}), columns);
  }

 private:
  Expr aggregate(std::string_view function, std::vector<Expr> arguments) {
    aggregate_.calls.push_back(binding::make_aggregate_call(
        state_, *find_aggregate_function(function), std::move(arguments)));
    return aggregate_.calls.back().column.reference();
  }

  void add(const std::string& name, Expr value) {
    if (next_ == lists_.size()) {
      lists_.emplace_back(name, std::vector<Expr>());
    }
    lists_[next_++].second.push_back(std::move(value));
  }

  binding::StatementState& state_;
  plan::Aggregate aggregate_;
  // For each column of the result, its value for each column of the rows.
  std::vector<std::pair<std::string, std::vector<Expr>>> lists_;
  size_t next_ = 0;
};

}  // namespace

Plan bind_summary(const syntax::Query& query, const BindContext& context) {
  binding::StatementState state(context);
  const Plan rows = binding::bind_query(state, query, nullptr).plan;
  return state.finish(Summarizer(state).summarize(rows));
}

}  // namespace trawl
