// Reads position delete files and deletion vectors.

#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "storage/iceberg/position_set.h"
#include "storage/iceberg/table.h"

namespace trawl::iceberg {

struct PositionDeletes {
  // By the data file's path, as Table::rebase() gives it.
  std::unordered_map<std::string, PositionSet> by_file;

  size_t memory_size() const;
};

std::shared_ptr<const PositionDeletes> read_position_deletes(const Table& table,
                                                             const DataFile& file,
                                                             const QueryContext& context);

}  // namespace trawl::iceberg
