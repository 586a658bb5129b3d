// Vectorized evaluation. An evaluator belongs to one thread.
//
// A subexpression that occurs twice is computed once, and one that depends on a single
// dictionary-coded column is computed once per dictionary. Neither changes which rows can raise.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "column/vector.h"
#include "expr/expr.h"

namespace trawl {

// The column at each position of a batch.
using Layout = std::span<const ColumnId>;

class Program;

class Evaluator {
 public:
  Evaluator(std::span<const Expr> expressions, Layout layout, const QueryContext& context);
  Evaluator(Evaluator&& other) noexcept;
  Evaluator& operator=(Evaluator&& other) noexcept;
  ~Evaluator();

  // A column per expression, in any encoding. Only the columns of `input` that the expressions
  // name are touched; the others may be empty vectors.
  Batch evaluate(const Batch& input);

 private:
  std::unique_ptr<Program> program_;
};

// Finds the rows for which all conjuncts are true. One that can fail sees only rows that passed
// those before it.
class Predicate {
 public:
  Predicate(std::span<const Expr> conjuncts, Layout layout, const QueryContext& context);
  Predicate(Predicate&& other) noexcept;
  Predicate& operator=(Predicate&& other) noexcept;
  ~Predicate();

  // Ascending rows, valid until the next call. As above, unnamed columns are not touched.
  Rows select(const Batch& input);

 private:
  std::vector<std::unique_ptr<Program>> conjuncts_;
  Array<Row> selected_;
  Array<Row> passed_;
};

// The expression has no columns.
Value evaluate_constant(const Expr& expression, const QueryContext& context);

}  // namespace trawl
