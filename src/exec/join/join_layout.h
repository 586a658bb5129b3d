// A join restated for its executor: build and probe in place of left and right, and every operand
// that an index uses computed once, as a column of its side.

#pragma once

#include <optional>
#include <vector>

#include "expr/column_set.h"
#include "plan/plan.h"

namespace trawl::join {

// `build op probe`, on two columns of one type.
struct Comparison {
  ColumnId build{};
  CompareOp op = CompareOp::Equal;
  ColumnId probe{};
  Type type;

  bool is_equality() const { return op == CompareOp::Equal || op == CompareOp::NotDistinct; }
  Expr expression() const {
    return make_compare(op, make_column(build, type), make_column(probe, type));
  }
};

// The batches of one input. A computed column has an id that is private to this join.
struct SideLayout {
  JoinSide side = JoinSide::Left;
  // A batch holds `values`, and then two columns for each of `tentative_values`: the value, and a
  // flag that is true where computing it would raise.
  std::vector<Expr> values;
  std::vector<Expr> tentative_values;
  std::vector<ColumnId> ids;
  std::vector<Type> types;
  // A boolean column. Rows for which it is not true match nothing.
  std::optional<ColumnId> eligible;
  // The positions of the columns that the join outputs.
  std::vector<size_t> outputs;

  size_t position_of(ColumnId id) const;
  // False for a computed column.
  bool is_input_column(ColumnId id) const {
    const size_t position = position_of(id);
    return position < values.size() && values[position].is<expr::ColumnRef>();
  }
};

// A conjunction under an OR.
struct Alternative {
  // The flag of a tentative value.
  struct Failure {
    JoinSide side = JoinSide::Left;
    ColumnId flag{};
  };

  std::vector<Comparison> comparisons;
  // If set, this stands in for another alternative, in the rows where one of its operands failed.
  // It finds the pairs that might have matched, and the residual raises if it needs that operand.
  std::optional<Failure> failure;
};

// The fields mean what JoinStrategy's do.
struct JoinLayout {
  JoinKind kind = JoinKind::Inner;
  SideLayout build;
  SideLayout probe;

  std::vector<Comparison> comparisons;
  // At least one: a join without an OR has a single, empty alternative.
  std::vector<Alternative> alternatives;
  std::vector<Expr> residual;
  std::vector<Comparison> members;
  std::vector<Expr> residual_members;

  // The probe side's outputs, the build side's, then the mark.
  std::vector<ColumnId> output;
};

// An operand as it is computed for every row: if it can fail, it is NULL unless the row passes its
// side's filters.
Expr guarded(const Expr& operand, const std::vector<Expr>& filters);

// The columns of both inputs that a join's conditions read.
ColumnSet columns_named_by(const Plan& plan);

// The output has only the `wanted` columns, and the mark. The build side also has all its columns
// that the conditions read, so that the join can go on from its rows if they spill.
JoinLayout lay_out_join(const Plan& plan, const ColumnSet& wanted);

}  // namespace trawl::join
