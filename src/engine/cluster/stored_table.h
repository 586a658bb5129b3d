// Tables on their way from the driver to a task.

#pragma once

#include "engine/cluster/fragment.h"
#include "engine/statement_context.h"

namespace trawl::cluster {

// Whether tasks can open it themselves. If not, its rows must be carried to them.
bool is_stored(const TableSourcePtr& source, StatementContext& context);
// Without indexes. is_stored() holds.
StoredTable describe_table(const TableSourcePtr& source, StatementContext& context);
// Throws serialization_failure if its files have changed.
TableSourcePtr open_table(const StoredTable& table, StatementContext& context);

StoredIndex describe_index(const indexing::IndexRecord& index, const StatementContext& context);
// The indexes of the table that are on one of these fields.
std::vector<StoredIndex> describe_indexes(const TableSourcePtr& source,
                                          std::span<const size_t> fields,
                                          const StatementContext& context);
indexing::IndexRecord as_record(const StoredIndex& index);

// The rows of a table that one task reads: whole row groups, or else whole files.
struct TableShare {
  // A hidden column, and the conditions on it. They refer to it as column 0.
  size_t field = 0;
  std::vector<Expr> conditions;
  std::optional<indexing::RowRange> addresses;
};

bool can_divide(const TableSourcePtr& source);
TableShare share_of(const TableSourcePtr& source, size_t task, size_t task_count,
                    const QueryContext& context);

// Where a task's share of `total` things begins, which is where the one before ends.
uint64_t share_start(uint64_t total, size_t task, size_t task_count);

}  // namespace trawl::cluster
