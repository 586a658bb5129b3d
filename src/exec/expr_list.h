#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "expr/expr.h"

namespace trawl {

// The values that an operator needs of its input, each once.
class ExprList {
 public:
  ExprList() = default;
  // These keep their positions.
  explicit ExprList(std::vector<Expr> first) : values_(std::move(first)) {}

  // Returns the position of `value`.
  size_t add(const Expr& value) {
    const auto found = value.is_volatile() ? values_.end() : std::ranges::find(values_, value);
    const auto position = static_cast<size_t>(found - values_.begin());
    if (found == values_.end()) {
      values_.push_back(value);
    }
    return position;
  }

  const std::vector<Expr>& values() const { return values_; }

 private:
  std::vector<Expr> values_;
};

}  // namespace trawl
