// What one step hands to the next: a plan, the names in scope over it, and the order that it owes.
//
// The names say what the relation's columns are, so the plan may have more, and hidden columns and
// qualifiers last until a step replaces the columns. Only select and agg add a projection.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bind/expr_binder.h"

namespace trawl::frame {

struct StepRows : binding::BoundRows {
  // The sort is put off until a step needs it, so a count of a search's hits has none.
  std::vector<SortKey> order = {};
  bool is_sorted = true;
};

// Under the names of the plan's columns, which `table` qualifies unless it is empty.
StepRows name_rows(Plan plan, const std::string& table = {});
// Those that `*` gives.
std::vector<binding::NamedColumn> visible_columns(const binding::Names& names);
// Adds a last column, in place of any that has its name.
void put_column(binding::Names& names, const std::string& name, const Expr& value);
// The same, for a value that has yet to be computed.
Expr define_column(binding::StatementState& state, StepRows& rows, const std::string& name,
                   Expr value);
void substitute_columns(StepRows& rows, const Substitution& substitution);

// Replaces the order that the rows owe. `ties` are further keys.
void set_order(binding::StatementState& state, StepRows& rows, std::vector<SortKey> keys,
               std::span<const Expr> ties);
void sort_if_due(StepRows& rows);
// Sorted, and with exactly the visible columns.
Plan finish_rows(binding::StatementState& state, StepRows rows);

// Dots part a name, except within double quotes. Empty if the quotes do not fit.
std::vector<std::string> split_name(std::string_view name);
// A column that is called `name`, or else what its parts name, as in `t.column.field`.
syntax::ColumnName column_called(const binding::Names& names, const std::string& name);

// A query block whose FROM is some rows. It borrows their names, and finish() gives them back.
class RowsBlock {
 public:
  RowsBlock(binding::StatementState& state, StepRows& rows, binding::Clause clause);
  RowsBlock(const RowsBlock&) = delete;
  RowsBlock& operator=(const RowsBlock&) = delete;

  binding::Block& block() { return block_; }
  binding::ExprBinder& binder() { return binder_; }
  const binding::Names& names() const { return scope_.names; }

  // Gives the rows the block's input as their plan.
  void finish();

 private:
  StepRows& rows_;
  binding::Block block_;
  binding::Scope scope_;
  binding::ExprBinder binder_;
};

// The value of column_called().
Expr bind_name(binding::StatementState& state, StepRows& rows, const std::string& name);

}  // namespace trawl::frame
