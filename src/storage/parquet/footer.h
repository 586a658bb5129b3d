// A Parquet file's metadata. Immutable and thread-safe.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/file.h"
#include "plan/table_source.h"
#include "storage/parquet/chunk_directory.h"
#include "storage/parquet/file_schema.h"

namespace parquet {
class ColumnDescriptor;
}

namespace trawl::pq {

struct RowGroup {
  // The position of its first row in the file.
  int64_t first_row = 0;
  int64_t row_count = 0;
};

// What the statistics say of a column in one row group.
struct ChunkStatistics {
  // These may be relied on. For floating-point columns the bounds leave NaN out.
  Value min;
  Value max;
  std::optional<int64_t> null_count;
  // False if any page is known to hold plain values.
  bool may_be_all_codes = true;
};

class Footer {
 public:
  Footer(const InputFile& file, std::optional<TimeUnit> int96_unit, CachedFile cache = {});

  const FileIdentity& identity() const { return identity_; }
  // Where the pages and indexes of this file are cached.
  const CachedFile& cache() const { return cache_; }
  const FileSchema& schema() const { return schema_; }
  std::span<const RowGroup> row_groups() const { return row_groups_; }
  int64_t row_count() const { return row_count_; }
  // Roughly, for the cache.
  size_t memory_size() const { return memory_size_; }

  // Throws if it does not lie within the file.
  ChunkLocation locate_chunk(size_t row_group, int leaf) const;
  // Before compression, over all the column's leaves.
  double bytes_per_row(size_t row_group, const FileColumn& column) const;
  // Only a flat column has any.
  ChunkStatistics statistics(size_t row_group, const FileColumn& column) const;
  ValueRange value_range(size_t row_group, const FileColumn& column) const;
  // Sets the bounds of `statistics` if these stored ones can be relied on.
  void decode_bounds(const Leaf& leaf, std::string_view min, std::string_view max,
                     ChunkStatistics& statistics) const;
  // True only if it is certain that every data page holds dictionary codes.
  bool has_only_codes(size_t row_group, int leaf) const;
  const parquet::ColumnDescriptor& descriptor(int leaf) const;

 private:
  void parse(const InputFile& file, std::optional<TimeUnit> int96_unit);

  FileIdentity identity_;
  CachedFile cache_;
  ChunkDirectory directory_;
  // All but the row groups.
  std::shared_ptr<parquet::FileMetaData> metadata_;
  FileSchema schema_;
  std::vector<RowGroup> row_groups_;
  int64_t row_count_ = 0;
  size_t memory_size_ = 0;
};

// What is certain of the rows that `statistics` describe. They are all NULL if it counts `rows`.
ValueRange range_of_statistics(ChunkStatistics statistics, const FileColumn& column,
                               std::optional<int64_t> rows);

// Rethrows an error from reading a file with what it was about, such as `Parquet file "a"`.
[[noreturn]] void rethrow_about(const Error& cause, std::string_view subject);

}  // namespace trawl::pq
