#include "engine/frame/ranking.h"

#include "bind/comparison.h"
#include "bind/query.h"
#include "bind/text_search.h"
#include "engine/frame/read_options.h"
#include "sql/grammar.h"

namespace trawl::frame {
namespace {

using binding::Clause;

// Syntax in which every value is a parameter.
class TreeBuilder {
 public:
  explicit TreeBuilder(const binding::Names& names) : names_(names) {}

  std::span<const Value> parameters() const { return parameters_; }

  syntax::ExprPtr value(Value value) {
    parameters_.push_back(std::move(value));
    return syntax::make_expr(syntax::Parameter{parameters_.size()}, 0);
  }

  syntax::ExprPtr column(const std::string& name) const {
    return syntax::make_expr(column_called(names_, name), 0);
  }

  static syntax::ExprPtr apply(std::string_view symbol, syntax::ExprPtr left,
                               syntax::ExprPtr right) {
    return syntax::make_expr(
        syntax::Operator{std::string(symbol), syntax::expr_list(std::move(left), std::move(right))},
        0);
  }

  syntax::ExprPtr text_predicate(const TextArm& arm, TextMatch match) {
    syntax::Row columns;
    for (const auto& [name, weight] : arm.columns) {
      columns.fields.push_back(
          weight == 1 ? column(name)
                      : apply("^", column(name), value(Value::floating(TypeId::Float64, weight))));
    }
    syntax::ExprPtr texts = syntax::make_expr(std::move(columns), 0);
    const auto built_by = [&](std::string function) {
      return syntax::make_call(std::move(function), syntax::expr_list(value(arm.text)), 0);
    };
    switch (match) {
      case TextMatch::AnyWord:
        return apply("@@@", std::move(texts), value(arm.text));
      case TextMatch::AllWords:
        return apply("&&&", std::move(texts), value(arm.text));
      case TextMatch::Phrase:
        return apply("###", std::move(texts), value(arm.text));
      case TextMatch::WebSearch:
        return apply("@@@", std::move(texts), built_by("websearch"));
      case TextMatch::Parse:
        return apply("@@@", std::move(texts), built_by("parse"));
    }
    unreachable();
  }

 private:
  const binding::Names& names_;
  std::vector<Value> parameters_;
};

std::string_view operator_for(std::optional<VectorMetric> metric) {
  switch (metric.value_or(VectorMetric::L2)) {
    case VectorMetric::L2:
      return "<->";
    case VectorMetric::Cosine:
      return "<=>";
    case VectorMetric::Dot:
      return "<#>";
  }
  unreachable();
}

// Ends the block, and orders its rows by `key.value` under this name.
void order_by(Binding& binding, StepRows& rows, RowsBlock& step, const char* name, SortKey key) {
  const std::vector<Expr> ties =
      binding::search_tie_breakers(binding.state(), step.block(), {&key.value, 1});
  step.finish();
  key.value = define_column(binding.state(), rows, name, key.value);
  set_order(binding.state(), rows, {std::move(key)}, ties);
}

Expr bind_maxsim(binding::ExprBinder& binder, const Expr& column, const Expr& query,
                 std::optional<VectorMetric> metric, const DistanceRange& range) {
  if (metric == VectorMetric::L2 || range.at_least || range.below) {
    throw error(sqlstate::invalid_parameter_value,
                "a column of lists of vectors is ranked by maxsim, which has no {}",
                metric == VectorMetric::L2 ? "metric l2" : "distance_range");
  }
  const Value name = Value::text(std::string(to_string(metric.value_or(VectorMetric::Cosine))));
  const Expr vectors = list_depth(query.type()) == 1 ? binder.make_list({query}) : query;
  return binder.call("maxsim", {column, vectors, make_literal(name)});
}

// A table, which no expression can name, with all the columns of the rows' plan.
constexpr const char* all_columns = "";

// SELECT *, rrf(..) over so many columns. It orders by position, as one of them may be a `_score`.
syntax::QueryPtr fusion_query(TreeBuilder& builder, size_t column_count, const Search& search,
                              std::optional<VectorMetric> metric,
                              const std::optional<plan::Limit>& limit) {
  syntax::Call rrf{"rrf"};
  rrf.arguments.push_back({"", builder.text_predicate(*search.text, search.options.match)});
  rrf.arguments.push_back(
      {"", TreeBuilder::apply(operator_for(metric), builder.column(search.vector->column),
                              builder.value(search.vector->query))});
  const auto number = [&](uint64_t count) {
    return builder.value(Value::bigint(static_cast<int64_t>(count)));
  };
  if (search.options.depth) {
    rrf.arguments.push_back({"depth", number(*search.options.depth)});
  }
  syntax::Select select;
  select.items.push_back({syntax::make_expr(syntax::Star{{all_columns}}, 0)});
  select.items.push_back({syntax::make_expr(std::move(rrf), 0), syntax::Name{score_name}});
  syntax::QueryPtr query = syntax::make_query(std::move(select), 0);
  const syntax::Literal position{syntax::Literal::Kind::Number, std::to_string(column_count + 1)};
  query->order_by.push_back({syntax::make_expr(position, 0), true, true});
  if (limit) {
    query->limit = limit->count ? number(*limit->count) : nullptr;
    query->skip = number(limit->offset);
  }
  return query;
}

}  // namespace

size_t list_depth(const Type& type) {
  return type.is_list() ? 1 + list_depth(type.element()) : 0;
}

void rank_by_text(Binding& binding, StepRows& rows, const TextArm& arm, TextMatch match) {
  // The score is that of this predicate alone.
  std::vector<Expr> earlier = std::exchange(rows.conditions, {});
  RowsBlock step(binding.state(), rows, Clause::Where);
  TreeBuilder builder(step.names());
  const syntax::ExprPtr predicate = builder.text_predicate(arm, match);
  binding.use_parameters(builder.parameters());
  binding::apply_where(step.binder(), step.binder().bind_conjuncts(*predicate, "search"));
  step.block().clause = Clause::SelectList;
  const Expr score = step.binder().bind(*syntax::make_call("score", {}, 0));
  order_by(binding, rows, step, score_name, {score, SortDirection::Descending, NullOrder::First});
  rows.conditions.insert(rows.conditions.begin(), earlier.begin(), earlier.end());
}

void rank_by_vector(Binding& binding, StepRows& rows, const Expr& column, const Expr& query,
                    std::optional<VectorMetric> metric, const DistanceRange& range) {
  RowsBlock step(binding.state(), rows, Clause::Where);
  if (list_depth(column.type()) > 1) {
    const Expr similarity = bind_maxsim(step.binder(), column, query, metric, range);
    order_by(binding, rows, step, score_name, {similarity, SortDirection::Descending});
    return;
  }
  const Expr distance =
      binding::apply_operator(step.binder(), operator_for(metric), {column, query});
  std::vector<Expr> tests;
  for (const auto& [op, bound] : {std::pair(CompareOp::GreaterEqual, range.at_least),
                                  std::pair(CompareOp::Less, range.below)}) {
    if (bound) {
      const Expr limit = make_literal(Value::floating(TypeId::Float64, *bound));
      tests.push_back(binding::compare_any_types(op, distance, limit, binding.query()));
    }
  }
  step.block().input = make_filter(std::move(step.block().input), std::move(tests));
  order_by(binding, rows, step, distance_name, {distance});
}

void rank_by_fusion(Binding& binding, StepRows& rows, const Search& search,
                    std::optional<VectorMetric> metric, const std::optional<plan::Limit>& limit) {
  TreeBuilder builder(rows.names);
  const syntax::QueryPtr query =
      fusion_query(builder, rows.plan.columns().size(), search, metric, limit);
  binding.use_parameters(builder.parameters());
  rows.names.tables.push_back({all_columns, name_rows(rows.plan).names.columns});
  const binding::Scope around{.input = &rows};
  const Plan fused = binding::bind_query(binding.state(), *query, &around).plan;
  rows.names.tables.pop_back();

  Substitution outputs;
  for (size_t i = 0; i < rows.plan.columns().size(); ++i) {
    outputs.emplace(rows.plan.columns()[i].id, fused.columns()[i].reference());
  }
  substitute_columns(rows, outputs);
  rows.plan = fused;
  const Expr score = fused.columns().back().reference();
  put_column(rows.names, score_name, score);
  rows.order = {{score, SortDirection::Descending, NullOrder::First}};
  rows.is_sorted = true;
}

}  // namespace trawl::frame
