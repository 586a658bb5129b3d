// Reading a snapshot's rows. Both ways choose files, and leave the rest to the Parquet reader.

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

class HotRows;

// What the fetchers of one source share. It all outlives them.
struct FetchedSnapshot {
  const TableSource& source;
  const SnapshotFiles& files;
  // For each of the source's fields.
  std::span<const SourceColumn> columns;
  HotRows& hot_rows;
};

std::unique_ptr<RowFetcher> fetch_from_snapshot(const FetchedSnapshot& snapshot,
                                                std::span<const size_t> fields,
                                                const QueryContext& context);

}  // namespace trawl::iceberg
