// One version of a table, for queries.

#pragma once

#include <string>

#include "plan/change_target.h"
#include "plan/source_locator.h"
#include "storage/iceberg/snapshot_scan.h"
#include "storage/iceberg/time_travel.h"

namespace trawl::iceberg {

struct SourceOptions {
  // For EXPLAIN.
  std::string description;
  VersionChoice version;
  // With Include, `_deleted` is the last visible column.
  DeletedRows deleted_rows = DeletedRows::Skip;
  RowFilter row_filter = RowFilter::Auto;
  // What finds this same version again, for a serialized plan.
  SourceLocator locator;
};

TableSourcePtr open_snapshot(Table table, SourceOptions options, const QueryContext& context);
// Null unless the source came from there.
const Table* table_of(const TableSource& source);

// The current snapshot, for a statement that changes it. It has the hidden columns that this takes
// even if the table's own have their names. An updated row carries its `_row_id`, from version 3.
ChangeTarget open_change_target(Table table, SourceOptions options, const QueryContext& context);

}  // namespace trawl::iceberg
