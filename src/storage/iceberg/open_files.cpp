#include "storage/iceberg/open_files.h"

#include "base/scheduler.h"
#include "storage/file_system.h"
#include "storage/iceberg/row_lineage.h"

namespace trawl::iceberg {
namespace {

class FileOpener {
 public:
  FileOpener(const Table& table, std::span<const SourceColumn> columns, const DeleteSets* deletes,
             const QueryContext& context)
      : table_(table), columns_(columns), deletes_(deletes), context_(context) {
    if (has_column(columns, MetadataColumn::CreatedSequenceNumber)) {
      row_id_ranges_ = list_row_id_ranges(*table.metadata);
    }
  }

  pq::TableFile open(const LiveFile& live) const {
    StoredFile file(table_, live.entry->file, context_);
    for (const SourceColumn& column : columns_) {
      if (const SchemaField* field = column.table_field()) {
        file.add(*field, column.field.type);
      } else {
        add_hidden(std::get<MetadataColumn>(column.origin), live, file);
      }
    }
    return std::move(file).finish(live.first_row);
  }

 private:
  void add_hidden(MetadataColumn column, const LiveFile& live, StoredFile& file) const {
    switch (column) {
      case MetadataColumn::Deleted:
        return deletes_ != nullptr ? deletes_->add_column(*live.entry, file, context_)
                                   : file.add(Value::boolean(false));
      case MetadataColumn::File:
        return file.add(Value::text(table_.rebase(live.entry->file.path)));
      case MetadataColumn::Position:
        return add_positions(file, 0);
      case MetadataColumn::RowOffset:
        return add_positions(file, live.first_row);
      case MetadataColumn::RowId:
        return add_row_ids(file);
      case MetadataColumn::LastUpdatedSequenceNumber:
        return add_last_updated(file, live.entry->sequence_number);
      case MetadataColumn::CreatedSequenceNumber:
        return add_created(file, row_id_ranges_);
    }
  }

  const Table& table_;
  std::span<const SourceColumn> columns_;
  const DeleteSets* deletes_;
  const QueryContext& context_;
  RowIdRanges row_id_ranges_;
};

}  // namespace

pq::FileSet empty_file_set(const SnapshotFiles& snapshot, std::span<const SourceColumn> columns) {
  pq::FileSet set;
  for (const SourceColumn& column : columns) {
    set.schema.fields.push_back(column.field);
  }
  set.row_count = snapshot.row_count();
  return set;
}

std::vector<pq::TableFile> open_files(const Table& table, std::span<const LiveFile> files,
                                      std::span<const SourceColumn> columns,
                                      const DeleteSets* deletes, const QueryContext& context) {
  const FileOpener opener(table, columns, deletes, context);
  std::vector<pq::TableFile> opened(files.size());
  parallel_for(waiting_for(table.metadata_location, context), files.size(),
               [&](size_t i) { opened[i] = opener.open(files[i]); });
  return opened;
}

pq::TableFile open_one_file(const Table& table, const LiveFile& file,
                            std::span<const SourceColumn> columns, const QueryContext& context) {
  return FileOpener(table, columns, nullptr, context).open(file);
}

}  // namespace trawl::iceberg
