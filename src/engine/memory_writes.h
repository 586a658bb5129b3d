// Writing to tables in memory. Rows are gathered apart and published in one step, so a failure
// leaves the table as it was.
//
// Inserts that run at the same time all take effect, also beside a statement that removes rows. Of
// two that remove rows, the later one to commit is stale.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/table_directory.h"
#include "engine/versioned.h"
#include "storage/row_writer.h"

namespace trawl {

// Rows outlive their statement, so in both of these `account` is the database's.

// Hands the rows to `publish` at commit().
std::unique_ptr<TableWriter> open_chunk_writer(const Schema& schema, const AccountPtr& account,
                                               std::function<void(MemoryChunks)> publish);

// `table` is a memory table that the statement found under `key` in a snapshot of `directory`,
// which outlives the result, as does the context.
std::unique_ptr<WritableTable> open_memory_table(std::shared_ptr<const NamedTable> table,
                                                 Versioned<TableDirectory>& directory,
                                                 TableDirectory::key_type key, AccountPtr account,
                                                 const QueryContext& context);

}  // namespace trawl
