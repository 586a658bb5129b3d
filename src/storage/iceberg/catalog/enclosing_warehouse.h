// Asks the warehouse around a table's folder which of the metadata files there is committed.

#pragma once

#include <optional>
#include <string>

#include "storage/iceberg/table.h"

namespace trawl::iceberg {

// The committed version of the table in `table_folder`. Empty unless that is
// <warehouse>/<schema>/<table>, and the warehouse's catalog names a file in it.
std::optional<Table> load_from_warehouse(const std::string& table_folder, FileCache& cache,
                                         const QueryContext& context);

}  // namespace trawl::iceberg
