// INSERT: a projection that casts the query's columns and fills the others with their defaults.

#include "bind/changes.h"
#include "bind/column_assigner.h"
#include "bind/query.h"
#include "bind/with_clause.h"

namespace trawl {
namespace {

using binding::BoundQuery;
using binding::ColumnAssigner;
using binding::StatementState;

// Each value is of its column's type.
struct InsertedRows {
  BoundQuery query;
  std::vector<size_t> columns;
};

// Each value meets its column's type directly, and not first the other rows' values.
InsertedRows bind_listed_rows(StatementState& state, ColumnAssigner& assigner,
                              const syntax::Insert& insert, const syntax::Values& values) {
  const syntax::Query& query = *insert.query;
  const binding::WithClause with(state, query, nullptr);
  const std::vector<size_t> columns =
      assigner.inserted_columns(insert.columns, values.rows[0].size(), query.offset);
  const Plan rows = binding::bind_values(
      state, values, with.scope(),
      [&](binding::ExprBinder& binder, const syntax::Expr& cell, size_t position) {
        return assigner.bind(binder, cell, columns[position]);
      });
  return {binding::bind_clauses_over(state, query, rows, with.scope()), columns};
}

InsertedRows bind_queried_rows(StatementState& state, const ColumnAssigner& assigner,
                               const syntax::Insert& insert) {
  const size_t offset = insert.query->offset;
  BoundQuery rows = binding::bind_query(state, *insert.query, nullptr);
  std::vector<syntax::Name> names = insert.columns;
  if (insert.by_name) {
    for (const Column& column : rows.plan.columns()) {
      names.push_back({column.name, offset});
    }
  }
  std::vector<size_t> columns = assigner.inserted_columns(names, rows.values.size(), offset);
  for (size_t i = 0; i < columns.size(); ++i) {
    rows.values[i] = assigner.assign(rows.values[i], columns[i], offset);
  }
  return {std::move(rows), std::move(columns)};
}

}  // namespace

Plan bind_insert(const syntax::Insert& insert, const TableColumns& table,
                 const BindContext& context) {
  StatementState state(context);
  ColumnAssigner assigner(state, table);
  const auto* values = std::get_if<syntax::Values>(&insert.query->body);
  const InsertedRows rows = values != nullptr && !insert.by_name
                                ? bind_listed_rows(state, assigner, insert, *values)
                                : bind_queried_rows(state, assigner, insert);
  binding::Block block{.clause = binding::Clause::Assignment};
  const binding::Scope scope{nullptr, &block};
  binding::ExprBinder binder(state, scope);
  std::vector<Expr> row = assigner.inserted_row(binder, rows.columns, rows.query.values);
  Plan input = block.steps.attach(rows.query.plan, row);
  plan::Project project;
  for (Expr& value : row) {
    const Field& field = table.schema.fields[project.columns.size()];
    project.columns.push_back({state.make_column(field.type, field.name), std::move(value)});
  }
  return state.finish(Plan(std::move(project), {std::move(input)}));
}

}  // namespace trawl
