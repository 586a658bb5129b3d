// Parquet files under one schema.

#pragma once

#include <memory>
#include <vector>

#include "storage/multifile/table_layout.h"
#include "storage/parquet/footer.h"

namespace trawl::pq {

struct TableFile {
  std::shared_ptr<const Footer> footer;
  // The position of its first row in the table.
  int64_t first_row = 0;
  // For each field of the table, the file's column. Null where it is not read from the file.
  std::vector<const FileColumn*> columns;
  FileLayout layout;
};

struct FileSet : TableLayout {
  std::vector<TableFile> files;
  int64_t row_count = 0;
};

// There is a footer for each path of the list.
FileSet unite_files(const FileList& list, std::vector<std::shared_ptr<const Footer>> footers,
                    const QueryContext& context);

}  // namespace trawl::pq
