#pragma once

#include <memory>

#include "storage/parquet/file_set.h"
#include "storage/scan/row_filter.h"

namespace trawl::pq {

// `set` and `context` outlive the result.
std::unique_ptr<BatchSource> scan_files(const FileSet& set, ScanRequest request, RowFilter mode,
                                        const QueryContext& context);

// The position in the file of the first row of the group that has this one.
int64_t group_start(const Footer& footer, int64_t position);

}  // namespace trawl::pq
