#include "storage/iceberg/snapshot_source.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/names.h"
#include "storage/file_backed.h"
#include "storage/iceberg/estimates.h"
#include "storage/iceberg/hot_rows.h"
#include "storage/iceberg/open_files.h"
#include "storage/iceberg/snapshot_fetcher.h"
#include "storage/parquet/parquet_scan.h"
#include "storage/row_grouped.h"

namespace trawl::iceberg {
namespace {

struct HiddenField {
  const char* name;
  TypeId type;
  MetadataColumn column;
  int since_version;
};

constexpr HiddenField hidden_fields[] = {
    {"_deleted", TypeId::Boolean, MetadataColumn::Deleted, 1},
    {"_file", TypeId::Text, MetadataColumn::File, 1},
    {"_pos", TypeId::Int64, MetadataColumn::Position, 1},
    {"_row_offset", TypeId::Int64, MetadataColumn::RowOffset, 1},
    {"_row_id", TypeId::Int64, MetadataColumn::RowId, 3},
    {"_last_updated_sequence_number", TypeId::Int64, MetadataColumn::LastUpdatedSequenceNumber, 3},
    {"_created_sequence_number", TypeId::Int64, MetadataColumn::CreatedSequenceNumber, 3},
};

enum class Purpose : uint8_t { Query, Change };

bool has_column(const TableSchema& schema, std::string_view name) {
  return std::ranges::any_of(schema.fields,
                             [&](const SchemaField& field) { return same_name(field.name, name); });
}

// A hidden column yields to one of the table's with its name. If a change needs it, it takes
// another name.
std::vector<SourceColumn> list_columns(const TableMetadata& metadata, const TableSchema& schema,
                                       DeletedRows deleted_rows, Purpose purpose) {
  std::vector<SourceColumn> columns;
  for (const SchemaField& field : schema.fields) {
    columns.push_back({to_sql_field(field, metadata.properties), &field});
  }
  for (const HiddenField& hidden : hidden_fields) {
    const bool is_taken = has_column(schema, hidden.name);
    if (is_taken && hidden.column == MetadataColumn::Deleted &&
        deleted_rows == DeletedRows::Include) {
      throw error(sqlstate::duplicate_column,
                  "cannot mark deleted rows, since the table has a column \"_deleted\"");
    }
    const bool is_needed =
        purpose == Purpose::Change &&
        (hidden.column == MetadataColumn::RowOffset || hidden.column == MetadataColumn::RowId);
    if ((is_needed || !is_taken) && metadata.format_version >= hidden.since_version) {
      std::string name = hidden.name;
      while (has_column(schema, name)) {
        name += '_';
      }
      const bool is_lineage = hidden.since_version == 3;
      columns.push_back({{std::move(name), hidden.type, /*nullable=*/is_lineage}, hidden.column});
    }
  }
  return columns;
}

class SnapshotSource final : public TableSource,
                             public SelfLocating,
                             public FileBacked,
                             public RowGrouped {
 public:
  SnapshotSource(Table table, Version version, SourceOptions options, Purpose purpose,
                 const QueryContext& context)
      : options_(std::move(options)),
        snapshot_(std::move(table), version.snapshot, context),
        columns_(list_columns(*snapshot_.table().metadata, *version.schema, options_.deleted_rows,
                              purpose)),
        visible_count_(version.schema->fields.size() + (includes_deleted() ? 1 : 0)),
        estimates_(snapshot_, columns_, context) {
    for (const SourceColumn& column : columns_) {
      schema_.fields.push_back(column.field);
    }
    if (version.snapshot != nullptr) {
      options_.description += fmt::format(" at snapshot {}", version.snapshot->id);
    }
  }

  std::string describe() const override { return options_.description; }
  const Schema& schema() const override { return schema_; }
  size_t hidden_field_count() const override { return columns_.size() - visible_count_; }
  SourceLocator locate(SourceLocator /*as_written*/) const override { return options_.locator; }

  std::optional<double> estimated_rows() const override {
    const auto rows = static_cast<double>(snapshot_.row_count());
    const double deletes = includes_deleted() ? 0 : static_cast<double>(snapshot_.delete_count());
    // Deletes outlive the rows that they were for, and equality deletes need not have had any.
    return std::max(rows - deletes, rows / 10);
  }

  ColumnStatistics statistics(size_t field) const override {
    const std::scoped_lock lock(mutex_);
    auto found = statistics_.find(field);
    if (found == statistics_.end()) {
      found = statistics_.emplace(field, estimates_.of(field)).first;
    }
    return found->second;
  }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    return scan_snapshot(snapshot_, columns_, std::move(request), options_.deleted_rows,
                         options_.row_filter, context);
  }

  std::optional<size_t> field_of(MetadataColumn column) const {
    for (size_t field = 0; field < columns_.size(); ++field) {
      if (columns_[field].is(column)) {
        return field;
      }
    }
    return std::nullopt;
  }

  std::optional<size_t> address_field() const override {
    return field_of(MetadataColumn::RowOffset);
  }

  std::unique_ptr<RowFetcher> open_fetcher(std::span<const size_t> fields,
                                           const QueryContext& context) const override {
    return fetch_from_snapshot({*this, snapshot_, columns_, hot_rows_}, fields, context);
  }

  // Iceberg never writes a path twice, so the manifest's word is enough.
  std::vector<SourceFile> files(const QueryContext& context) const override {
    std::vector<size_t> manifests(snapshot_.manifests().size());
    std::iota(manifests.begin(), manifests.end(), 0);
    std::vector<SourceFile> files;
    for (const LiveFile& live : snapshot_.files_of(manifests, context)) {
      const DataFile& file = live.entry->file;
      files.push_back(
          {{file.path, static_cast<uint64_t>(file.size), std::to_string(file.record_count)},
           live.first_row,
           file.record_count});
    }
    return files;
  }

  std::optional<size_t> offset_field() const override { return address_field(); }
  std::optional<size_t> deleted_field() const override { return field_of(MetadataColumn::Deleted); }
  bool has_deletes() const override { return snapshot_.delete_count() > 0 && !includes_deleted(); }

  std::string column_key(size_t field) const override {
    const SchemaField* stored = columns_[field].table_field();
    return stored != nullptr ? std::to_string(stored->id) : columns_[field].field.name;
  }

  std::unique_ptr<BatchSource> scan_stored(ScanRequest request,
                                           const QueryContext& context) const override {
    return scan_snapshot(snapshot_, columns_, std::move(request), DeletedRows::Include,
                         options_.row_filter, context);
  }

  int64_t stored_rows() const override { return snapshot_.row_count(); }
  int64_t group_start(int64_t address, const QueryContext& context) const override {
    const std::span<const DataManifest> manifests = snapshot_.manifests();
    const size_t manifest =
        std::ranges::upper_bound(manifests, address, {}, &DataManifest::first_row) - 1 -
        manifests.begin();
    const std::vector<LiveFile> files = snapshot_.files_of({&manifest, 1}, context);
    const auto file = std::ranges::upper_bound(files, address, {}, &LiveFile::first_row) - 1;
    const pq::TableFile opened = open_one_file(table(), *file, {}, context);
    return file->first_row + pq::group_start(*opened.footer, address - file->first_row);
  }

  const Table& table() const { return snapshot_.table(); }

 private:
  bool includes_deleted() const { return options_.deleted_rows == DeletedRows::Include; }

  SourceOptions options_;
  SnapshotFiles snapshot_;
  std::vector<SourceColumn> columns_;
  size_t visible_count_;
  Estimates estimates_;
  Schema schema_;
  mutable HotRows hot_rows_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<size_t, ColumnStatistics> statistics_;
};

}  // namespace

TableSourcePtr open_snapshot(Table table, SourceOptions options, const QueryContext& context) {
  const Version version = choose_version(*table.metadata, options.version);
  return std::make_shared<SnapshotSource>(std::move(table), version, std::move(options),
                                          Purpose::Query, context);
}

const Table* table_of(const TableSource& source) {
  const auto* snapshot = dynamic_cast<const SnapshotSource*>(&source);
  return snapshot != nullptr ? &snapshot->table() : nullptr;
}

ChangeTarget open_change_target(Table table, SourceOptions options, const QueryContext& context) {
  const Version version = choose_version(*table.metadata, AtCurrent());
  const auto source = std::make_shared<SnapshotSource>(
      std::move(table), version, std::move(options), Purpose::Change, context);
  ChangeTarget target{source, *source->address_field()};
  if (const std::optional<size_t> row_id = source->field_of(MetadataColumn::RowId)) {
    target.carried_fields.push_back(*row_id);
  }
  return target;
}

}  // namespace trawl::iceberg
