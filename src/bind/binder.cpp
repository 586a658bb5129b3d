#include "bind/binder.h"

#include <algorithm>
#include <unordered_set>

#include "base/names.h"
#include "bind/coercion.h"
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

// The index in `table` of each column that the statement lists, or of all.
std::vector<size_t> target_indexes(const syntax::Insert& insert, const Schema& table) {
  std::vector<std::string> names;
  std::vector<size_t> indexes;
  for (const Field& field : table.fields) {
    if (insert.columns.empty()) {
      indexes.push_back(names.size());
    }
    names.push_back(field.name);
  }
  std::unordered_set<std::string> taken;
  for (const syntax::Name& column : insert.columns) {
    claim_name(taken, column);
    const auto found = std::ranges::find_if(
        names, [&](const std::string& name) { return same_name(name, column.text); });
    if (found == names.end()) {
      throw error(sqlstate::undefined_column, "column \"{}\" of table \"{}\" does not exist",
                  column.text, insert.table.to_string())
          .at(column.offset)
          .with_hint(suggest_name(column.text, names));
    }
    indexes.push_back(found - names.begin());
  }
  return indexes;
}

void check_insert_width(const syntax::Insert& insert, size_t values, size_t targets) {
  if (values > targets || (values < targets && !insert.columns.empty())) {
    throw error(sqlstate::syntax_error, "INSERT has {} expressions for {} target columns", values,
                targets)
        .at(insert.query->offset);
  }
}

binding::BoundQuery bind_inserted_rows(StatementState& state, const syntax::Insert& insert,
                                       std::span<const Field> targets) {
  const syntax::Query& query = *insert.query;
  const auto* values = std::get_if<syntax::Values>(&query.body);
  if (values == nullptr || !query.with.empty()) {
    binding::BoundQuery rows = binding::bind_query(state, query, nullptr);
    check_insert_width(insert, rows.values.size(), targets.size());
    return rows;
  }
  // Each value meets its column's type directly, and not first the other rows' values.
  check_insert_width(insert, values->rows[0].size(), targets.size());
  const Plan rows = binding::bind_values(state, *values, nullptr, targets);
  return binding::bind_clauses_over(state, query, rows, nullptr);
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

Plan bind_insert(const syntax::Insert& insert, const Schema& table, const BindContext& context) {
  StatementState state(context);
  const std::vector<size_t> indexes = target_indexes(insert, table);
  std::vector<Field> targets;
  for (const size_t index : indexes) {
    targets.push_back(table.fields[index]);
  }
  const binding::BoundQuery rows = bind_inserted_rows(state, insert, targets);
  plan::Project project;
  for (const Field& field : table.fields) {
    project.columns.push_back(
        {state.make_column(field.type, field.name), make_literal(Value::null(field.type))});
  }
  for (size_t i = 0; i < rows.values.size(); ++i) {
    project.columns[indexes[i]].value = binding::at_offset(insert.query->offset, [&] {
      return binding::assign(rows.values[i], targets[i], context.query);
    });
  }
  return state.finish(Plan(std::move(project), {rows.plan}));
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
