// AND, OR, CASE and COALESCE: the forms that evaluate an argument for some rows only.

#pragma once

#include <memory>

#include "expr/evaluator.h"

namespace trawl {

class Conditional {
 public:
  virtual ~Conditional() = default;
  virtual Vector evaluate(const Batch& input) = 0;
};

// Null if the expression is no such form.
std::unique_ptr<Conditional> make_conditional(const Expr& expression, Layout layout,
                                              const QueryContext& context);

}  // namespace trawl
