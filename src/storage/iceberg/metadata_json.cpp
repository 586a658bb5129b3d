// Reads table metadata. What version 1 leaves out gets the value that later versions give it.

#include <unordered_set>

#include "base/error.h"
#include "storage/iceberg/metadata.h"
#include "storage/json_object.h"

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

FieldType read_type(Json json);

std::vector<SchemaField> read_fields(JsonObject& structure) {
  std::vector<SchemaField> fields;
  for (Json& json : structure.array("fields")) {
    JsonObject field(std::move(json), "a field");
    const Json initial = field.take("initial-default");
    fields.push_back({field.int32("id"), field.text("name"), read_type(field.take_required("type")),
                      field.boolean("required"), initial.is_null() ? "" : initial.dump()});
  }
  return fields;
}

// A list's element, or a map's key or value.
SchemaField read_part(JsonObject& type, const std::string& name) {
  return {type.int32(name + "-id"), name, read_type(type.take_required(name))};
}

FieldType read_type(Json json) {
  if (json.is_string()) {
    return parse_primitive_type(json.get_ref<const std::string&>());
  }
  JsonObject type(std::move(json), "a type");
  const std::string kind = type.text("type");
  if (kind == "struct") {
    return {.kind = TypeKind::Struct, .fields = read_fields(type)};
  }
  if (kind == "list") {
    return {.kind = TypeKind::List, .fields = {read_part(type, "element")}};
  }
  if (kind == "map") {
    return {.kind = TypeKind::Map, .fields = {read_part(type, "key"), read_part(type, "value")}};
  }
  return parse_primitive_type(kind);
}

void require_distinct_ids(std::span<const SchemaField> fields, std::unordered_set<FieldId>& seen) {
  for (const SchemaField& field : fields) {
    if (!seen.insert(field.id).second) {
      throw error(sqlstate::bad_file_format, "two fields have the id {}", field.id);
    }
    require_distinct_ids(field.type.fields, seen);
  }
}

TableSchema read_schema(Json json) {
  JsonObject object(std::move(json), "a schema");
  TableSchema schema{object.optional_int32("schema-id").value_or(0), read_fields(object)};
  std::unordered_set<FieldId> ids;
  require_distinct_ids(schema.fields, ids);
  return schema;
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
  metadata.current_schema();
}

std::vector<PartitionField> read_partition_fields(Json::array_t array) {
  std::vector<PartitionField> fields;
  for (Json& json : array) {
    JsonObject field(std::move(json), "a partition field");
    fields.push_back({0, field.text("name"), parse_transform(field.text("transform"))});
    if (fields.back().transform.kind != TransformKind::Unknown) {
      const Json::array_t sources = field.array("source-ids");
      fields.back().source_id =
          sources.size() == 1 ? json_int32(sources[0], "source-ids") : field.int32("source-id");
    }
  }
  return fields;
}

std::vector<PartitionSpec> read_specs(JsonObject& table) {
  std::vector<PartitionSpec> specs;
  for (Json& json : table.array("partition-specs")) {
    JsonObject spec(std::move(json), "a partition spec");
    specs.push_back({spec.int32("spec-id"), read_partition_fields(spec.array("fields"))});
  }
  if (specs.empty()) {
    specs.push_back({0, read_partition_fields(table.array("partition-spec"))});
  }
  return specs;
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

Snapshot read_snapshot(Json json) {
  JsonObject object(std::move(json), "a snapshot");
  Snapshot snapshot;
  snapshot.id = object.int64("snapshot-id");
  snapshot.parent_id = object.optional_int64("parent-snapshot-id");
  snapshot.sequence_number = object.optional_int64("sequence-number").value_or(0);
  snapshot.timestamp_ms = object.int64("timestamp-ms");
  if (object.has("manifest-list") || !object.has("manifests")) {
    snapshot.manifest_list = object.text("manifest-list");
    if (snapshot.manifest_list.empty()) {
      throw error(sqlstate::bad_file_format, "a snapshot's \"manifest-list\" is empty");
    }
  }
  for (Json& path : object.array("manifests")) {
    snapshot.manifests.push_back(as_text(path));
  }
  snapshot.summary = read_properties(object.object("summary"));
  snapshot.schema_id = object.optional_int32("schema-id");
  snapshot.first_row_id = object.optional_int64("first-row-id");
  snapshot.added_rows = object.optional_int64("added-rows");
  return snapshot;
}

void read_refs(JsonObject& table, TableMetadata& metadata) {
  for (auto& [name, json] : table.object("refs")) {
    JsonObject ref(std::move(json), "a branch or tag");
    metadata.refs[name] = {ref.int64("snapshot-id"),
                           ref.text("type") == "tag" ? RefKind::Tag : RefKind::Branch};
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

}  // namespace

TableMetadata parse_metadata(std::string_view json) {
  JsonObject table(parse_json(json), "the metadata");
  TableMetadata metadata;
  metadata.format_version = table.int32("format-version");
  if (metadata.format_version < 1 || metadata.format_version > latest_format_version) {
    throw error(sqlstate::feature_not_supported,
                "its format version is {}, and Trawl reads 1 to {}", metadata.format_version,
                latest_format_version);
  }
  metadata.location = table.text("location");
  read_schemas(table, metadata);
  metadata.specs = read_specs(table);
  metadata.properties = read_properties(table.object("properties"));
  for (Json& snapshot : table.array("snapshots")) {
    metadata.snapshots.push_back(read_snapshot(std::move(snapshot)));
  }
  read_refs(table, metadata);
  for (Json& member : table.array("snapshot-log")) {
    JsonObject entry(std::move(member), "an entry of the snapshot log");
    metadata.snapshot_log.push_back({entry.int64("timestamp-ms"), entry.int64("snapshot-id")});
  }
  const auto mapping = metadata.properties.find("schema.name-mapping.default");
  if (mapping != metadata.properties.end()) {
    read_name_mapping(parse_json(mapping->second), metadata.name_mapping.emplace());
  }
  return metadata;
}

}  // namespace trawl::iceberg
