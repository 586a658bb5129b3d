// Column statistics for the planner. Manifests give bounds, NULLs and sizes, but no counts of
// distinct values. Those come from the dictionaries of up to three files, if they are local.

#pragma once

#include <span>

#include "storage/iceberg/snapshot_files.h"
#include "storage/iceberg/source_column.h"
#include "storage/parquet/estimates.h"

namespace trawl::iceberg {

class Estimates {
 public:
  // The first two arguments outlive it. A file that cannot be read is left to the scan to report.
  Estimates(const SnapshotFiles& snapshot, std::span<const SourceColumn> columns,
            const QueryContext& context);

  // Does no I/O.
  ColumnStatistics of(size_t column) const;

 private:
  ColumnStatistics from_manifests(const SchemaField& field, const Type& type) const;

  const SnapshotFiles& snapshot_;
  std::span<const SourceColumn> columns_;
  // With the table's own columns.
  pq::FileSet sample_;
  pq::DictionarySample dictionaries_;
};

}  // namespace trawl::iceberg
