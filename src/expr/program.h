// Expressions compiled to a graph of steps, in which equal subexpressions are one step.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "expr/evaluator.h"

namespace trawl {

class Program {
 public:
  Program(std::span<const Expr> expressions, Layout layout, const QueryContext& context);
  Program(const Expr& expression, Layout layout, const QueryContext& context);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  Batch run(const Batch& input);

  // For a program of one expression: its values for all rows, or for the ascending `rows` alone.
  // No other row can raise an error.
  Vector evaluate(const Batch& input);
  Vector evaluate(const Batch& input, Rows rows);

 private:
  struct Step;
  struct DictionaryMemo;

  size_t compile(const Expr& expression, Layout layout);
  const Vector& compute(size_t index, const Batch& input);
  Vector apply_kernel(Step& step, const Batch& input);
  std::optional<Vector> compute_by_dictionary(Step& step, const Batch& input);
  void forget_results();

  const QueryContext& context_;
  std::vector<Step> steps_;
  std::unordered_map<Expr, size_t, ExprHash> step_of_;
  std::vector<size_t> outputs_;
  // The positions of the input columns that are read.
  std::vector<size_t> positions_;
};

}  // namespace trawl
