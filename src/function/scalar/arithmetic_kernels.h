// The loops behind + - * / and % on numbers.

#pragma once

#include <cstdint>

#include "function/kernel.h"

namespace trawl {

enum class Arithmetic : uint8_t { Add, Subtract, Multiply, Divide, Remainder };

// Whether the types leave it open that a result lies outside its own type's range.
enum class RangeCheck : uint8_t { Needless, Needed };

// The operands have the result's type, except that decimals keep their own precision, and in a
// product their own scale.
Kernel make_arithmetic_kernel(Arithmetic operation, const ResolvedCall& call, RangeCheck check);

}  // namespace trawl
