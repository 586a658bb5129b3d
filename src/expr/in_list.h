#pragma once

#include <span>

#include "function/scalar_function.h"

namespace trawl {

// A kernel for `argument IN (values)`: true on a match; else NULL if the argument or any of the
// values is; else false. With no values it is always false.
Kernel make_in_list_kernel(const Type& type, std::span<const Value> values);

}  // namespace trawl
