#include "storage/parquet/file_set.h"

#include "base/error.h"

namespace trawl::pq {

FileSet unite_files(const FileList& list, std::vector<std::shared_ptr<const Footer>> footers,
                    const QueryContext& context) {
  const auto columns_of = [&](size_t file) {
    std::vector<const Field*> fields;
    for (const FileColumn& column : footers[file]->schema().columns) {
      fields.push_back(&column.field);
    }
    return fields;
  };
  UnitedFiles united = trawl::unite_files(list, columns_of, all_hidden_columns, context);
  FileSet set{std::move(united.table)};
  set.schema.metadata = footers.front()->schema().metadata;
  for (size_t i = 0; i < footers.size(); ++i) {
    TableFile file{std::move(footers[i]), set.row_count, {}, std::move(united.files[i])};
    for (const std::optional<uint32_t> column : file.layout.stored) {
      file.columns.push_back(column ? &file.footer->schema().columns[*column] : nullptr);
    }
    if (__builtin_add_overflow(set.row_count, file.footer->row_count(), &set.row_count)) {
      throw error(sqlstate::limit_exceeded, "the files have too many rows");
    }
    set.files.push_back(std::move(file));
  }
  return set;
}

}  // namespace trawl::pq
