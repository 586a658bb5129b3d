// A table's metadata as rows. A serialized plan finds them again by `locator`.

#pragma once

#include "plan/source_locator.h"
#include "storage/iceberg/table.h"
#include "storage/iceberg/time_travel.h"

namespace trawl::iceberg {

TableSourcePtr list_snapshots(const Table& table, SourceLocator locator,
                              const QueryContext& context);

// The data files and delete files of one version.
TableSourcePtr list_files(const Table& table, const VersionChoice& version, SourceLocator locator,
                          const QueryContext& context);

}  // namespace trawl::iceberg
