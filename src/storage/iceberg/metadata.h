// What a reader needs of a table's metadata file, for format versions 1 to 3.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/iceberg/schema.h"
#include "storage/iceberg/transform.h"
#include "storage/iceberg/type_mapping.h"

namespace trawl::iceberg {

using SnapshotId = int64_t;
using NameMapping = std::map<FieldId, std::vector<std::string>>;

inline constexpr int latest_format_version = 3;
inline constexpr const char* main_branch = "main";

struct PartitionField {
  FieldId source_id = 0;
  std::string name;
  Transform transform;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields;

  // Whether it has no fields but void ones.
  bool is_unpartitioned() const;
};

struct Snapshot {
  SnapshotId id = 0;
  std::optional<SnapshotId> parent_id;
  // 0 in version 1.
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  // A snapshot of version 1 may name its manifests instead of a list of them.
  std::string manifest_list;
  std::vector<std::string> manifests;
  // With "operation".
  Properties summary;
  std::optional<int32_t> schema_id;
  // Version 3: the row ids that the snapshot gave out.
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> added_rows;
};

enum class RefKind : uint8_t { Branch, Tag };

struct SnapshotRef {
  SnapshotId snapshot_id = 0;
  RefKind kind = RefKind::Branch;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  SnapshotId snapshot_id = 0;
};

struct TableMetadata {
  int format_version = 2;
  std::string location;
  std::vector<TableSchema> schemas;
  int32_t current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  Properties properties;
  std::vector<Snapshot> snapshots;
  // The current snapshot is that of `main_branch`, which an empty table lacks.
  std::map<std::string, SnapshotRef, std::less<>> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  // For files that have no field ids: the names that a field may have in them.
  std::optional<NameMapping> name_mapping;

  // These three throw if there is none.
  const TableSchema& schema(int32_t id) const;
  const TableSchema& current_schema() const { return schema(current_schema_id); }
  const PartitionSpec& spec(int32_t id) const;

  // These are null if there is none.
  const Snapshot* find_snapshot(SnapshotId id) const;
  const Snapshot* current_snapshot() const;

  // In the current schema, or else in the latest one that has the field.
  std::vector<const SchemaField*> path_to(FieldId id) const;

  // The type of each of the spec's fields. Unknown where its transform or its source is.
  std::vector<FieldType> partition_types(const PartitionSpec& spec) const;
};

// Throws bad_file_format, or feature_not_supported for a later format version.
TableMetadata parse_metadata(std::string_view json);

}  // namespace trawl::iceberg
