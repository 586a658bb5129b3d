// One version of a table, for queries.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/table_source.h"
#include "storage/iceberg/delete_index.h"
#include "storage/iceberg/time_travel.h"

namespace trawl::iceberg {

// The hidden columns. One yields to a column of the table with its name.
enum class MetadataColumn : uint8_t {
  File,                       // _file: the path, as Table::resolve() gives it
  Position,                   // _pos
  RowOffset,                  // _row_offset: counts deleted rows too
  Deleted,                    // _deleted
  RowId,                      // _row_id, in version 3
  LastUpdatedSequenceNumber,  // _last_updated_sequence_number, in version 3
  CreatedSequenceNumber,      // _created_sequence_number, in version 3
};

enum class DeletedRows : uint8_t { Skip, Include };

struct SourceOptions {
  // For EXPLAIN.
  std::string description;
  VersionChoice version;
  // With Include, `_deleted` is the last visible column.
  DeletedRows deleted_rows = DeletedRows::Skip;
};

// A data file of the snapshot. It lives as long as the source.
struct LiveFile {
  const ManifestFile* manifest = nullptr;
  const ManifestEntry* entry = nullptr;
  FileDeletes deletes;
};

class SnapshotSource : public TableSource {
 public:
  virtual const Table& table() const = 0;
  // The source's schema starts with this one's fields.
  virtual Version version() const = 0;
  virtual std::optional<size_t> field_of(MetadataColumn column) const = 0;

  // For writers. Both may read manifests. `paths` are values of `_file`, and the result has a file
  // for each.
  virtual std::vector<LiveFile> live_files(const QueryContext& context) const = 0;
  virtual std::vector<LiveFile> find_files(std::span<const std::string> paths,
                                           const QueryContext& context) const = 0;
};

// Reads the manifest list and some manifests. A scan reads those of the others that it needs.
std::shared_ptr<const SnapshotSource> open_snapshot(Table table, SourceOptions options,
                                                    const QueryContext& context);

// A row for each snapshot, and one for each live file of a version, with the delete files.
TableSourcePtr list_snapshots(const Table& table, const QueryContext& context);
TableSourcePtr list_files(const Table& table, const VersionChoice& version,
                          const QueryContext& context);

}  // namespace trawl::iceberg
