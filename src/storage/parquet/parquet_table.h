// Parquet files as a table.

#pragma once

#include <optional>

#include "plan/table_source.h"
#include "storage/multifile/file_list.h"
#include "storage/scan/row_filter.h"

namespace trawl {

class FileCache;

struct ParquetReadOptions {
  // Null for no caching.
  FileCache* cache = nullptr;
  RowFilter row_filter = RowFilter::Auto;
  // INT96 timestamps fit neither unit: they have nanoseconds and reach beyond the year 2262. By
  // default Spark's are read as microseconds, which is all that it writes, and others' as
  // nanoseconds.
  std::optional<TimeUnit> int96_unit;
};

// Reads every footer, and unites the files' columns by name. The hidden columns are `_file`, `_pos`
// (the row's position in its file) and `_row_offset` (its position in the table).
TableSourcePtr open_parquet(FileList files, const ParquetReadOptions& options,
                            const QueryContext& context);

}  // namespace trawl
