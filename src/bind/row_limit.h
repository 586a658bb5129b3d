// LIMIT, OFFSET and FETCH.

#pragma once

#include <span>

#include "bind/scope.h"
#include "bind/statement_state.h"

namespace trawl::binding {

// Sorts `rows` by `order`, if there is one, and keeps those that the query asks for. The result
// may have more columns.
Plan sort_and_limit(StatementState& state, const syntax::Query& query, Plan rows,
                    const std::vector<SortKey>& order, const Scope* outer);

// The limit and the offset together, if they are constants that no tie can exceed.
std::optional<uint64_t> rows_up_to_limit(StatementState& state, const syntax::Query& query,
                                         const Scope* outer);

}  // namespace trawl::binding
