// Reads table metadata. What version 1 leaves out gets the value that later versions give it.

#include <algorithm>

#include "base/error.h"
#include "storage/iceberg/history_json.h"
#include "storage/iceberg/metadata_json.h"
#include "storage/iceberg/schema_json.h"

namespace trawl::iceberg {
namespace {

std::string as_text(Json& value) {
  return value.is_string() ? std::move(value.get_ref<std::string&>()) : value.dump();
}

Properties read_properties(Json::object_t object) {
  Properties properties;
  for (auto& [name, value] : object) {
    properties.emplace_hint(properties.end(), name, as_text(value));
  }
  return properties;
}

void read_schemas(JsonObject& table, TableMetadata& metadata) {
  for (Json& schema : table.array("schemas")) {
    metadata.schemas.push_back(read_schema(std::move(schema)));
  }
  if (metadata.schemas.empty()) {
    metadata.schemas.push_back(read_schema(table.take_required("schema")));
    metadata.current_schema_id = metadata.schemas[0].id;
  } else {
    metadata.current_schema_id = table.int32("current-schema-id");
  }
  table.take("schema");
  table.take("current-schema-id");
  metadata.current_schema();
}

void read_specs(JsonObject& table, TableMetadata& metadata) {
  for (Json& json : table.array("partition-specs")) {
    JsonObject spec(std::move(json), "a partition spec");
    metadata.specs.push_back(
        {spec.int32("spec-id"), read_partition_fields(spec.array("fields")), spec.rest()});
  }
  metadata.default_spec_id = table.optional_int32("default-spec-id").value_or(0);
  Json::array_t only_spec = table.array("partition-spec");
  if (metadata.specs.empty()) {
    metadata.specs.push_back(
        {metadata.default_spec_id, read_partition_fields(std::move(only_spec))});
  }
  metadata.default_spec();
  metadata.last_partition_id =
      table.optional_int32("last-partition-id").value_or(metadata.last_partition_id);
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) {
      metadata.last_partition_id = std::max(metadata.last_partition_id, field.field_id);
    }
  }
}

void read_name_mapping(Json json, NameMapping& mapping) {
  if (!json.is_array()) {
    throw error(sqlstate::bad_file_format, "the name mapping is not an array");
  }
  for (Json& member : json) {
    JsonObject field(std::move(member), "a field of the name mapping");
    if (const std::optional<FieldId> id = field.optional_int32("field-id")) {
      for (Json& name : field.array("names")) {
        mapping[*id].push_back(as_text(name));
      }
    }
    read_name_mapping(field.array("fields"), mapping);
  }
}

void read_refs(JsonObject& table, TableMetadata& metadata) {
  for (auto& [name, json] : table.object("refs")) {
    JsonObject ref(std::move(json), "a branch or tag");
    metadata.refs[name] = {ref.int64("snapshot-id"),
                           ref.text("type") == "tag" ? RefKind::Tag : RefKind::Branch,
                           ref.optional_int32("min-snapshots-to-keep"),
                           ref.optional_int64("max-snapshot-age-ms"),
                           ref.optional_int64("max-ref-age-ms"),
                           ref.rest()};
  }
  // Older writers give -1 for none.
  const SnapshotId current = table.optional_int64("current-snapshot-id").value_or(-1);
  if (current != -1) {
    metadata.refs[main_branch].snapshot_id = current;
  }
  if (metadata.refs.contains(main_branch) && metadata.current_snapshot() == nullptr) {
    throw error(sqlstate::bad_file_format, "the current snapshot, {}, is not among the snapshots",
                metadata.refs[main_branch].snapshot_id);
  }
}

void read_metadata_log(JsonObject& table, TableMetadata& metadata) {
  for (Json& json : table.array("metadata-log")) {
    JsonObject entry(std::move(json), "an entry of the metadata log");
    metadata.metadata_log.push_back({entry.int64("timestamp-ms"), entry.text("metadata-file")});
  }
}

std::vector<StatisticsFile> read_statistics(Json::array_t array) {
  std::vector<StatisticsFile> files;
  for (Json& json : array) {
    JsonObject file(std::move(json), "a statistics file");
    files.push_back({file.int64("snapshot-id"), file.text("statistics-path"), file.rest()});
  }
  return files;
}

}  // namespace

NameMapping parse_name_mapping(std::string_view json) {
  NameMapping mapping;
  read_name_mapping(parse_json(json), mapping);
  return mapping;
}

TableMetadata parse_metadata(std::string_view json) {
  TableMetadata metadata;
  JsonObject table(read_history(json, metadata), "the metadata");
  metadata.format_version = table.int32("format-version");
  if (metadata.format_version < 1 || metadata.format_version > latest_format_version) {
    throw error(sqlstate::feature_not_supported,
                "its format version is {}, and Trawl reads 1 to {}", metadata.format_version,
                latest_format_version);
  }
  metadata.uuid = table.optional_text("table-uuid").value_or("");
  metadata.location = table.text("location");
  metadata.last_sequence_number = table.optional_int64("last-sequence-number").value_or(0);
  metadata.last_updated_ms = table.optional_int64("last-updated-ms").value_or(0);
  read_schemas(table, metadata);
  metadata.last_column_id = table.optional_int32("last-column-id").value_or(0);
  for (const TableSchema& schema : metadata.schemas) {
    metadata.last_column_id = std::max(metadata.last_column_id, schema.highest_id());
  }
  read_specs(table, metadata);
  if (Json::array_t orders = table.array("sort-orders"); !orders.empty()) {
    metadata.sort_orders = Json(std::move(orders)).dump();
  }
  metadata.default_sort_order_id = table.optional_int32("default-sort-order-id").value_or(0);
  metadata.properties = read_properties(table.object("properties"));
  read_refs(table, metadata);
  read_metadata_log(table, metadata);
  metadata.statistics = read_statistics(table.array("statistics"));
  metadata.partition_statistics = read_statistics(table.array("partition-statistics"));
  metadata.next_row_id = table.optional_int64("next-row-id").value_or(0);
  metadata.other = table.rest();
  const auto mapping = metadata.properties.find(name_mapping_property);
  if (mapping != metadata.properties.end()) {
    metadata.name_mapping = parse_name_mapping(mapping->second);
  }
  return metadata;
}

}  // namespace trawl::iceberg
