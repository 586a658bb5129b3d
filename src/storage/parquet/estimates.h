// Column statistics for the planner, from footers and the sizes of a few dictionaries.

#pragma once

#include <optional>
#include <vector>

#include "storage/parquet/file_set.h"

namespace trawl::pq {

// The number of entries in each field's dictionary, in one row group.
struct DictionarySample {
  size_t file = 0;
  size_t row_group = 0;
  std::vector<std::optional<uint32_t>> sizes;
};

// Reads two page headers per column, unless each would be a request to S3.
DictionarySample sample_dictionaries(const FileSet& set, const QueryContext& query);

ColumnStatistics estimate_column(const FileSet& set, size_t field, const DictionarySample& sample);

}  // namespace trawl::pq
