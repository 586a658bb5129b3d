// One version of a table's metadata file, for format versions 1 to 3.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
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
inline constexpr FieldId first_partition_field_id = 1000;
inline constexpr const char* main_branch = "main";

struct PartitionField {
  FieldId source_id = 0;
  FieldId field_id = 0;
  std::string name;
  Transform transform;
  OtherMembers other;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields;
  OtherMembers other;

  // Whether it has no fields but void ones.
  bool is_unpartitioned() const;
  bool operator==(const PartitionSpec&) const = default;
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
  // All of the above, and any other members, as metadata files have it. See seal().
  JsonText json;
};

// A snapshot never changes, so the versions of a table share it.
using SnapshotPtr = std::shared_ptr<const Snapshot>;

enum class RefKind : uint8_t { Branch, Tag };

struct SnapshotRef {
  SnapshotId snapshot_id = 0;
  RefKind kind = RefKind::Branch;
  std::optional<int32_t> min_snapshots_to_keep;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> max_ref_age_ms;
  OtherMembers other;

  bool operator==(const SnapshotRef&) const = default;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  SnapshotId snapshot_id = 0;
};

struct MetadataLogEntry {
  int64_t timestamp_ms = 0;
  std::string metadata_file;
};

// An entry of "statistics" or "partition-statistics". It goes when its snapshot expires.
struct StatisticsFile {
  SnapshotId snapshot_id = 0;
  std::string path;
  OtherMembers other;
};

struct TableMetadata {
  int format_version = 2;
  std::string uuid;
  std::string location;
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  FieldId last_column_id = 0;
  std::vector<TableSchema> schemas;
  int32_t current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  int32_t default_spec_id = 0;
  FieldId last_partition_id = first_partition_field_id - 1;
  // Trawl neither sorts by these nor changes them.
  JsonText sort_orders = R"([{"order-id":0,"fields":[]}])";
  int32_t default_sort_order_id = 0;
  Properties properties;
  std::vector<SnapshotPtr> snapshots;
  // The current snapshot is that of `main_branch`, which an empty table lacks.
  std::map<std::string, SnapshotRef, std::less<>> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  // Version 3.
  int64_t next_row_id = 0;
  // For files that have no field ids: the names that a field may have in them. It is read from a
  // property, and only the property is written.
  std::optional<NameMapping> name_mapping;
  OtherMembers other;

  // These four throw if there is none.
  const TableSchema& schema(int32_t id) const;
  const TableSchema& current_schema() const { return schema(current_schema_id); }
  const PartitionSpec& spec(int32_t id) const;
  const PartitionSpec& default_spec() const { return spec(default_spec_id); }

  // These are null if there is none.
  const Snapshot* find_snapshot(SnapshotId id) const;
  const Snapshot* current_snapshot() const;
  // In the current schema, or else in the latest one that has it.
  const SchemaField* find_field(FieldId id) const;

  // From the top level down to what find_field() gives. Empty if there is none.
  std::vector<const SchemaField*> path_to(FieldId id) const;

  // The type of each of the spec's fields. Unknown where its transform or its source is.
  std::vector<FieldType> partition_types(const PartitionSpec& spec) const;
};

}  // namespace trawl::iceberg
