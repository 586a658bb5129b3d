// Identities of AND, OR and NOT that hold in three-valued logic. The arguments are simplified
// already, and keep their order, so that each still guards those after it.

#pragma once

#include <vector>

#include "expr/column_set.h"

namespace trawl {

Expr simplify_and(const std::vector<Expr>& arguments);

//   (a AND b) OR (a AND c)                     =>  a AND (b OR c)
//   x = 1 OR x = 2                             =>  x IN (1, 2)
Expr simplify_or(const std::vector<Expr>& arguments);

// Moves the NOT inwards, until it vanishes in a comparison or another NOT.
Expr simplify_not(const Expr& argument);

// For a predicate of which only "true or not" matters:
//   x = y OR (x IS NULL AND y IS NULL)         =>  x IS NOT DISTINCT FROM y
//   CASE WHEN p THEN true ELSE false END       =>  p
Expr simplify_test(const Expr& predicate);

// A harmless predicate over `columns` that is true wherever `predicate` is; TRUE at worst.
Expr weaken(const Expr& predicate, const ColumnSet& columns);

}  // namespace trawl
