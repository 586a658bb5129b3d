// Keeps narrow column chunks decoded once rows are often fetched from them, as the ids of a
// search's hits are. A row then costs a load, where walking to its page costs microseconds.

#pragma once

#include <memory>

#include "storage/parquet/file_set.h"

namespace trawl::pq {

// Counts a fetch, and gives all the field's values in the row group if they are kept. Else null.
std::shared_ptr<const Vector> find_hot_chunk(const FileSet& set, const TableFile& file,
                                             size_t row_group, size_t field,
                                             const QueryContext& context);
// The same, but it counts nothing and so decodes nothing.
std::shared_ptr<const Vector> peek_hot_chunk(const FileSet& set, const TableFile& file,
                                             size_t row_group, size_t field);

}  // namespace trawl::pq
