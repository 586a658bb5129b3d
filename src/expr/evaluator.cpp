#include "expr/evaluator.h"

#include <numeric>

#include "column/selection.h"
#include "expr/program.h"
#include "expr/rewrite.h"

namespace trawl {

Evaluator::Evaluator(std::span<const Expr> expressions, Layout layout, const QueryContext& context)
    : program_(std::make_unique<Program>(expressions, layout, context)) {}

Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

Batch Evaluator::evaluate(const Batch& input) {
  return program_->run(input);
}

Predicate::Predicate(std::span<const Expr> conjuncts, Layout layout, const QueryContext& context) {
  for (const Expr& conjunct : conjuncts) {
    for (const Expr& part : split_conjuncts(conjunct)) {
      conjuncts_.push_back(std::make_unique<Program>(part, layout, context));
    }
  }
}

Predicate::Predicate(Predicate&& other) noexcept = default;
Predicate& Predicate::operator=(Predicate&& other) noexcept = default;
Predicate::~Predicate() = default;

Rows Predicate::select(const Batch& input) {
  selected_.resize(input.size);
  passed_.resize(input.size);
  if (conjuncts_.empty()) {
    std::iota(selected_.begin(), selected_.end(), 0);
  }
  size_t count = input.size;
  for (const auto& conjunct : conjuncts_) {
    if (count == 0) {
      break;
    }
    if (count == input.size) {
      count = select_true(conjunct->evaluate(input), selected_.data());
      continue;
    }
    count = select_true(conjunct->evaluate(input, selected_.first(count)), passed_.data());
    for (size_t i = 0; i < count; ++i) {
      selected_[i] = selected_[passed_[i]];
    }
  }
  return selected_.first(count);
}

Value evaluate_constant(const Expr& expression, const QueryContext& context) {
  if (const Value* value = expression.literal()) {
    return *value;
  }
  return Program(expression, {}, context).evaluate(Batch{.size = 1}).value(0);
}

}  // namespace trawl
