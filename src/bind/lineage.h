// Follows columns down a bound plan to where they come from, and brings new ones up.

#pragma once

#include <optional>
#include <vector>

#include "bind/statement_state.h"
#include "plan/plan.h"

namespace trawl::binding {

struct BaseColumn {
  Plan scan;
  Column column;
};

// The stored column that `value` is, through any subqueries, views, WITH queries and renamings.
std::optional<BaseColumn> find_base_column(const StatementState& state, const Plan& plan,
                                           const Expr& value);

bool has_join(const Plan& plan);

// The lowest node that outputs all of `columns`, under these ids.
Plan find_provider(const Plan& plan, const ColumnSet& columns);

struct ExtendedPlan {
  Plan plan;
  std::vector<Column> added;
};

// Adds a column that is NULL exactly where an outer join padded `column`. Adds nothing if none can.
ExtendedPlan expose_padding(const Plan& plan, ColumnId column, IdAllocator& ids);

// Outputs the row address of each table whose rows reach the top one by one.
ExtendedPlan expose_row_addresses(const Plan& plan);
// Whether those addresses tell all of its rows apart.
bool has_row_keys(const Plan& plan);

}  // namespace trawl::binding
