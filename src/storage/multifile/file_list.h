// The files of a table, and what their paths say about their rows.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/query_context.h"
#include "storage/multifile/partitions.h"

namespace trawl {

struct FileList {
  // For EXPLAIN.
  std::string description;
  // At least one, in the table's order.
  std::vector<std::string> paths;
  std::vector<PartitionColumn> partitions;
};

// Each location is a file, a folder or a pattern, as for find_files(). There is at least one.
FileList list_files(std::span<const std::string> locations,
                    std::span<const std::string_view> extensions, const PartitionOptions& options,
                    const QueryContext& context);

}  // namespace trawl
