// Data files as the Parquet scan takes them.

#pragma once

#include <span>
#include <vector>

#include "storage/iceberg/deleted_rows.h"
#include "storage/iceberg/source_column.h"

namespace trawl::iceberg {

// With a field for each of `columns`, and no files yet.
pq::FileSet empty_file_set(const SnapshotFiles& snapshot, std::span<const SourceColumn> columns);

// Reads their footers. With no `deletes`, no row counts as deleted.
std::vector<pq::TableFile> open_files(const Table& table, std::span<const LiveFile> files,
                                      std::span<const SourceColumn> columns,
                                      const DeleteSets* deletes, const QueryContext& context);

// The same on this thread, where a failure does not cancel the statement.
pq::TableFile open_one_file(const Table& table, const LiveFile& file,
                            std::span<const SourceColumn> columns, const QueryContext& context);

}  // namespace trawl::iceberg
