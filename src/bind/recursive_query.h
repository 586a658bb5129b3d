// A query of WITH RECURSIVE: a UNION whose last input reads the rows that the round before it
// added.

#pragma once

#include <optional>

#include "bind/scope.h"
#include "bind/statement_state.h"

namespace trawl::binding {

// Empty unless it is such a union. Its columns take types that hold the values of every round.
std::optional<Plan> bind_recursive_query(StatementState& state, const syntax::CommonTable& table,
                                         const Scope* outer);

}  // namespace trawl::binding
