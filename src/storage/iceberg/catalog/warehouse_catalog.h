// A warehouse: a folder of tables, and `catalog.db`, which names them.

#pragma once

#include "storage/iceberg/catalog/catalog.h"

namespace trawl::iceberg {

inline constexpr const char* warehouse_catalog_name = "trawl";
// A warehouse always has it.
inline constexpr const char* default_schema = "default";

// Touches nothing: the folder is made at the first change. The cache outlives the catalog.
std::shared_ptr<Catalog> open_warehouse(const std::string& folder, FileCache& cache);

}  // namespace trawl::iceberg
