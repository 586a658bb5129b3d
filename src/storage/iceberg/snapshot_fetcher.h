// Fetches a snapshot's rows by address: from decoded chunks if it can, and else from their files.

#pragma once

#include <memory>
#include <span>

#include "plan/table_source.h"
#include "storage/iceberg/snapshot_files.h"
#include "storage/iceberg/source_column.h"

namespace trawl::iceberg {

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
