// Reads position delete files and deletion vectors.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "storage/iceberg/position_set.h"
#include "storage/iceberg/table.h"

namespace trawl::iceberg {

// By the data file's path, as Table::resolve() gives it.
using PositionsByFile = std::unordered_map<std::string, PositionSet>;

// `file` is a position delete file or a deletion vector.
std::shared_ptr<const PositionsByFile> read_position_deletes(const Table& table,
                                                             const DataFile& file,
                                                             const QueryContext& context);

// All that `deletes` remove from `data`.
PositionSet read_deleted_positions(const Table& table, const DataFile& data,
                                   std::span<const ManifestEntry* const> deletes,
                                   const QueryContext& context);

}  // namespace trawl::iceberg
