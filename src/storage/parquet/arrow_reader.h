#pragma once

#include <memory>

#include "storage/parquet/footer.h"

namespace trawl::pq {

// Reads any column through Arrow, which decodes every row up to the last one that is asked for.
std::unique_ptr<ColumnReader> make_arrow_reader(const ReadContext& context, const Footer& footer,
                                                size_t row_group, const FileColumn& column);

}  // namespace trawl::pq
