// Table metadata as JSON. The parts are for manifests' headers and for a REST catalog's requests.

#pragma once

#include <string_view>

#include "storage/iceberg/metadata.h"

namespace trawl::iceberg {

// Throws bad_file_format, or feature_not_supported for a later format version.
TableMetadata parse_metadata(std::string_view json);

inline constexpr const char* name_mapping_property = "schema.name-mapping.default";
NameMapping parse_name_mapping(std::string_view json);

JsonText to_json(const TableMetadata& metadata);
JsonText to_json(const TableSchema& schema);
JsonText to_json(const PartitionSpec& spec);
JsonText to_json(const std::vector<PartitionField>& fields);
JsonText to_json(const SnapshotRef& ref);

// Gives a new snapshot its `json`, which is what a table's metadata is written from.
SnapshotPtr seal(Snapshot snapshot, int format_version);

}  // namespace trawl::iceberg
