#pragma once

#include <memory>

#include "storage/parquet/file_set.h"

namespace trawl::pq {

// `set` and `context` outlive the result.
std::unique_ptr<BatchSource> scan_files(const FileSet& set, ScanRequest request,
                                        const QueryContext& context);

}  // namespace trawl::pq
