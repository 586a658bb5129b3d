// Scans a snapshot: chooses its files and their deletes, and leaves the rest to the Parquet scan.

#pragma once

#include <memory>
#include <vector>

#include "plan/table_source.h"
#include "storage/iceberg/snapshot_files.h"
#include "storage/iceberg/source_column.h"
#include "storage/scan/row_filter.h"

namespace trawl::iceberg {

enum class DeletedRows : uint8_t { Skip, Include };

// The request's fields are positions in `columns`. `snapshot` and `context` outlive the result.
std::unique_ptr<BatchSource> scan_snapshot(const SnapshotFiles& snapshot,
                                           std::span<const SourceColumn> columns,
                                           ScanRequest request, DeletedRows deleted_rows,
                                           RowFilter row_filter, const QueryContext& context);

}  // namespace trawl::iceberg
