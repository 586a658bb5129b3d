// Binds what a statement stores in a table's columns. Columns are known by their index, and each
// expression that comes out has its column's stored type.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bind/expr_binder.h"
#include "plan/change_target.h"

namespace trawl::binding {

class ColumnAssigner {
 public:
  ColumnAssigner(StatementState& state, const TableColumns& table)
      : state_(state), table_(table), defaults_(table.schema.fields.size()) {}

  const std::vector<Field>& fields() const { return table_.schema.fields; }

  // The columns that an INSERT fills with the `value_count` values at `offset`: those of its list,
  // or else the first.
  std::vector<size_t> inserted_columns(std::span<const syntax::Name> listed, size_t value_count,
                                       size_t offset) const;
  // `values` in these columns, and defaults in the others, which may add steps to the block.
  std::vector<Expr> inserted_row(ExprBinder& binder, std::span<const size_t> columns,
                                 std::span<const Expr> values);
  // `row` after a SET list. Its expressions all see the old values.
  std::vector<Expr> updated_row(ExprBinder& binder, std::span<const syntax::Assignment> assignments,
                                std::vector<Expr> row);

  // `value` may be DEFAULT.
  Expr bind(ExprBinder& binder, const syntax::Expr& value, size_t column);
  // The assignment cast.
  Expr assign(Expr value, size_t column, size_t offset) const;

 private:
  size_t find(const syntax::Name& name) const;
  Expr default_value(ExprBinder& binder, size_t column);
  // Empty if it needs a step, because it uses a volatile value twice.
  const std::optional<Expr>& default_without_steps(size_t column);
  Expr bind_default(ExprBinder& binder, size_t column) const;
  std::vector<Expr> bind_values(ExprBinder& binder, const syntax::Expr& value,
                                std::span<const size_t> columns);

  StatementState& state_;
  const TableColumns& table_;
  std::vector<std::optional<Expr>> defaults_;
};

}  // namespace trawl::binding
