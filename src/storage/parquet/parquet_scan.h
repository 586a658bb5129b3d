#pragma once

#include <memory>

#include "storage/parquet/file_set.h"
#include "storage/scan/row_filter.h"

namespace trawl::pq {

// `set` and `context` outlive the result.
std::unique_ptr<BatchSource> scan_files(const FileSet& set, ScanRequest request, RowFilter mode,
                                        const QueryContext& context);

}  // namespace trawl::pq
