#pragma once

#include <functional>
#include <string>

#include "expr/expr.h"

namespace trawl {

using ColumnNamer = std::function<std::string(ColumnId)>;

// The expression as SQL would spell it, for EXPLAIN. Long lists and literals are shortened.
std::string to_string(const Expr& expression, const ColumnNamer& name_of);

}  // namespace trawl
