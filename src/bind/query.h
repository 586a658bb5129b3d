// Binds a query of any form. `outer` is the scope around it, or null.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bind/scope.h"
#include "bind/statement_state.h"

namespace trawl::binding {

struct BoundQuery {
  Plan plan;
  // What a UNION or an INSERT should convert for each column: a reference to it, or the quoted
  // literal that it holds, whose type is still open.
  std::vector<Expr> values;
};

// query.cpp
BoundQuery bind_query(StatementState& state, const syntax::Query& query, const Scope* outer);
// The names of the plan's columns, of which `aliases` replace the first.
std::vector<std::string> column_names(const Plan& plan, std::span<const syntax::Name> aliases);

// select.cpp
BoundQuery bind_select(StatementState& state, const syntax::Query& query,
                       const syntax::Select& select, const Scope* outer);
// Applies the query's ORDER BY and LIMIT to rows that are not those of a SELECT.
BoundQuery bind_clauses_over(StatementState& state, const syntax::Query& query, const Plan& rows,
                             const Scope* outer);

// set_operation.cpp
Plan remove_duplicates(StatementState& state, Plan rows);
// UNION ALL.
Plan concatenate(StatementState& state, std::vector<BoundQuery> inputs);
BoundQuery bind_union_all(StatementState& state, std::span<const syntax::QueryPtr> queries,
                          const Scope* outer);
Plan bind_set_operation(StatementState& state, const syntax::SetOperation& operation,
                        const Scope* outer);

// values.cpp
class ExprBinder;
// Binds the value at a position in its row, and gives all values of one position the same type.
using CellBinder = std::function<Expr(ExprBinder&, const syntax::Expr&, size_t)>;
// Without `bind_cell`, each column takes the type that its values can share.
Plan bind_values(StatementState& state, const syntax::Values& values, const Scope* outer,
                 const CellBinder& bind_cell = {});

}  // namespace trawl::binding
