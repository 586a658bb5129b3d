#include "storage/iceberg/metadata.h"

#include <algorithm>

#include "base/error.h"

namespace trawl::iceberg {

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields, [](const PartitionField& field) {
    return field.transform.kind == TransformKind::Void;
  });
}

const TableSchema& TableMetadata::schema(int32_t id) const {
  const auto found = std::ranges::find(schemas, id, &TableSchema::id);
  if (found == schemas.end()) {
    throw error(sqlstate::bad_file_format, "the table has no schema {}", id);
  }
  return *found;
}

const PartitionSpec& TableMetadata::spec(int32_t id) const {
  const auto found = std::ranges::find(specs, id, &PartitionSpec::id);
  if (found == specs.end()) {
    throw error(sqlstate::bad_file_format, "the table has no partition spec {}", id);
  }
  return *found;
}

const Snapshot* TableMetadata::find_snapshot(SnapshotId id) const {
  const auto found = std::ranges::find(snapshots.rbegin(), snapshots.rend(), id, &Snapshot::id);
  return found == snapshots.rend() ? nullptr : found->get();
}

const Snapshot* TableMetadata::current_snapshot() const {
  const auto main = refs.find(main_branch);
  return main == refs.end() ? nullptr : find_snapshot(main->second.snapshot_id);
}

std::vector<const SchemaField*> TableMetadata::path_to(FieldId id) const {
  std::vector<const SchemaField*> path = current_schema().path_to(id);
  for (auto schema = schemas.rbegin(); path.empty() && schema != schemas.rend(); ++schema) {
    path = schema->path_to(id);
  }
  return path;
}

const SchemaField* TableMetadata::find_field(FieldId id) const {
  const std::vector<const SchemaField*> path = path_to(id);
  return path.empty() ? nullptr : path.back();
}

std::vector<FieldType> TableMetadata::partition_types(const PartitionSpec& spec) const {
  std::vector<FieldType> types;
  for (const PartitionField& field : spec.fields) {
    const SchemaField* source = find_field(field.source_id);
    const bool is_known = source != nullptr && can_transform(field.transform, source->type);
    types.push_back(is_known ? result_type(field.transform, source->type) : FieldType());
  }
  return types;
}

}  // namespace trawl::iceberg
