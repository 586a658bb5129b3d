// SQL's comparisons on vectors. Both sides have one type, and any encoding.

#pragma once

#include <cstdint>
#include <string_view>

#include "column/vector.h"

namespace trawl {

enum class CompareOp : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  NotDistinct,  // equal, or both NULL
  Distinct,
};

// a op b  ==  b mirror(op) a
CompareOp mirror(CompareOp op);
// NOT (a op b)  ==  a negate(op) b
CompareOp negate(CompareOp op);
std::string_view to_string(CompareOp op);

// A flat boolean vector, with three-valued logic.
Vector compare(CompareOp op, const Vector& left, const Vector& right);

// Negative, zero or positive. NULL equals NULL and comes last, also within lists and structs.
int compare_rows(const Vector& left, size_t left_row, const Vector& right, size_t right_row);

}  // namespace trawl
