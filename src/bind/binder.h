// Resolves names and types: syntax tree to logical plan.
//
// Subqueries become DependentJoins, and views and most WITH queries are inlined. Neither a
// plan's columns nor its expressions have the type Unknown. Errors carry an offset into the
// statement; one inside a view points at the view's name.

#pragma once

#include <span>

#include "bind/catalog.h"
#include "plan/plan.h"
#include "sql/statement.h"

namespace trawl {

struct BindContext {
  Catalog& catalog;
  const QueryContext& query;
  // $1 is the first. They are bound as literals. A TEXT or Unknown value acts as a quoted literal
  // does: it takes its type from its use.
  std::span<const Value> parameters = {};
};

// The plan's columns are the result's, in order and with their names.
Plan bind_query(const syntax::Query& query, const BindContext& context);

// The same, with the first columns renamed: CREATE TABLE AS and CREATE VIEW. The names must come
// out distinct, and a column of bare NULLs is TEXT.
Plan bind_definition(const syntax::Query& query, std::span<const syntax::Name> column_aliases,
                     const BindContext& context);

// The columns of CREATE TABLE.
Schema bind_columns(std::span<const syntax::ColumnDefinition> columns);

Type bind_type(const syntax::TypeName& name);

// An expression with no columns and no subqueries. A quoted literal gives TEXT.
Value bind_constant(const syntax::Expr& expression, const BindContext& context);

}  // namespace trawl
