// ASOF joins, in one sort of both sides. For `l.k = r.k AND l.t >= r.t`:
//
//   With numbered := r, with n := row_number() in the order of t
//     Join  on: best = n
//       Filter is_left
//         Window best := max(n)  partition: k  order: t, is_left  up to the current row
//           UnionAll  l, numbered
//       numbered

#pragma once

#include "bind/statement_state.h"

namespace trawl::binding {

// `kind` is Inner or Left. Throws unless the conditions are one inequality between the sides, and
// any number of equalities.
Plan make_as_of_join(StatementState& state, JoinKind kind, const Plan& left, const Plan& right,
                     std::span<const Expr> conditions);

}  // namespace trawl::binding
