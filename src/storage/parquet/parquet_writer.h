#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/query_context.h"
#include "storage/table_writer.h"

namespace trawl {

struct ParquetWriteOptions {
  // snappy, zstd, gzip, lz4, brotli, or uncompressed (also none), in any letter case.
  std::string compression = "snappy";
  std::optional<int> compression_level;
  // In rows.
  int64_t row_group_size = 131'072;
};

// Throws invalid_parameter_value for a bad option.
std::unique_ptr<TableWriter> make_parquet_writer(const std::string& path, const Schema& schema,
                                                 const ParquetWriteOptions& options,
                                                 const QueryContext& context);

}  // namespace trawl
