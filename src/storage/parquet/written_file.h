#pragma once

#include "storage/parquet/parquet_writer.h"

namespace parquet {
class FileMetaData;
}

namespace trawl::pq {

// Adds up the row groups of a footer. The size is left to the caller.
WrittenParquetFile summarize(const parquet::FileMetaData& footer);

}  // namespace trawl::pq
