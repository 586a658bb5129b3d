// Adds a snapshot to the main branch: its manifests, its manifest list and its summary.

#pragma once

#include <cstdint>
#include <vector>

#include "storage/iceberg/write/new_files.h"

namespace trawl::iceberg {

enum class Operation : uint8_t { Append, Overwrite, Delete, Replace };

// Data files, delete files and deletion vectors alike.
struct FileChanges {
  Operation operation = Operation::Append;
  std::vector<DataFile> added;
  // All are live in the current snapshot. Deletes that then apply to no file go as well.
  std::vector<DataFile> removed;
  // The snapshot starts with no files.
  bool removes_all = false;
};

// `next` is the metadata of `current`, with whatever else the commit changes. Small manifests are
// merged, so that their number grows with the logarithm of the number of commits.
void add_snapshot(const Table& current, const FileChanges& changes, TableMetadata& next,
                  NewFiles& files, const QueryContext& context);

}  // namespace trawl::iceberg
