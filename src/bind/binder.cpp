#include "bind/binder.h"

#include <algorithm>
#include <unordered_set>

#include "base/names.h"
#include "bind/expr_binder.h"
#include "bind/query.h"
#include "expr/evaluator.h"

namespace trawl {
namespace {

using binding::StatementState;

void claim_name(std::unordered_set<std::string>& taken, const syntax::Name& name) {
  if (!taken.insert(fold_name(name.text)).second) {
    throw error(sqlstate::duplicate_column, "column \"{}\" specified more than once", name.text)
        .at(name.offset);
  }
}

}  // namespace

Plan bind_query(const syntax::Query& query, const BindContext& context) {
  StatementState state(context);
  return state.finish(binding::bind_query(state, query, nullptr).plan);
}

Plan bind_definition(const syntax::Query& query, std::span<const syntax::Name> column_aliases,
                     const BindContext& context) {
  StatementState state(context);
  const Plan rows = binding::bind_query(state, query, nullptr).plan;
  std::unordered_set<std::string> taken;
  plan::Project project;
  for (std::string& name : binding::column_names(rows, column_aliases)) {
    claim_name(taken, {name, query.offset});
    const Column& column = rows.columns()[project.columns.size()];
    const Type type = column.type.id() == TypeId::Null ? Type(TypeId::Text) : column.type;
    project.columns.push_back(
        {state.make_column(type, std::move(name)), make_cast(column.reference(), type)});
  }
  return state.finish(Plan(std::move(project), {rows}));
}

Schema bind_columns(std::span<const syntax::ColumnDefinition> columns) {
  Schema schema;
  std::unordered_set<std::string> taken;
  for (const syntax::ColumnDefinition& column : columns) {
    claim_name(taken, column.name);
    schema.fields.push_back({column.name.text, bind_type(column.type), !column.not_null});
  }
  return schema;
}

Value bind_constant(const syntax::Expr& expression, const BindContext& context) {
  StatementState state(context);
  binding::Block block{.clause = binding::Clause::Constant};
  const binding::Scope scope{nullptr, &block};
  const Expr value = binding::ExprBinder(state, scope).bind_value(expression);
  if (value.has_columns()) {
    throw error(sqlstate::feature_not_supported, "the expression is not a constant")
        .at(expression.offset);
  }
  return evaluate_constant(value, context.query);
}

}  // namespace trawl
