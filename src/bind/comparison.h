// Comparisons between values of any two types that can be compared. Both sides get one type, and
// the answer is that of the values as they were. A constant gives way to the other side wherever
// it can do so exactly, which leaves a bare column for pruning and hashing.

#pragma once

#include <span>

#include "expr/expr.h"

namespace trawl::binding {

Expr compare_any_types(CompareOp op, Expr left, Expr right, const QueryContext& context);

// Rows of one length, which may be 1. They are ordered by the first pair that differs.
Expr compare_row_values(CompareOp op, std::span<const Expr> left, std::span<const Expr> right,
                        const QueryContext& context);

// `value IN (items)`
Expr is_among(const Expr& value, std::span<const Expr> items, const QueryContext& context);

}  // namespace trawl::binding
