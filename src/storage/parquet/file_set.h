// Parquet files under one schema.

#pragma once

#include <memory>
#include <vector>

#include "storage/parquet/footer.h"

namespace trawl::pq {

enum class HiddenColumn : uint8_t { File, Position, RowOffset };

struct TableFile {
  std::shared_ptr<const Footer> footer;
  // The position of its first row in the table.
  int64_t first_row = 0;
  // For each field of the table, the file's column. Null where it has none.
  std::vector<const FileColumn*> columns;
};

struct FileSet {
  // The stored fields, then the hidden ones.
  Schema schema;
  std::vector<HiddenColumn> hidden;
  std::vector<TableFile> files;
  int64_t row_count = 0;

  std::optional<HiddenColumn> hidden_column(size_t field) const {
    const size_t stored = schema.fields.size() - hidden.size();
    return field < stored ? std::nullopt : std::optional(hidden[field - stored]);
  }
};

// Matches columns by name, in the order in which they first appear. A column that a file lacks is
// NULL there. Types that differ are widened if nothing is lost by that, and refused otherwise.
FileSet unite_files(std::vector<std::shared_ptr<const Footer>> footers);

}  // namespace trawl::pq
