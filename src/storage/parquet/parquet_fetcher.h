#pragma once

#include <memory>
#include <span>

#include "storage/parquet/file_set.h"

namespace trawl::pq {

// A row's address is its position among the rows of all files. `set` and `context` outlive the
// result.
std::unique_ptr<RowFetcher> fetch_from_files(const FileSet& set, std::span<const size_t> fields,
                                             const QueryContext& context);

}  // namespace trawl::pq
