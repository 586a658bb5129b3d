// An Avro schema, with the field ids that Iceberg adds.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace trawl::avro {

enum class Kind : uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Fixed,
  Enum,
  Record,
  Array,
  Map,
  Union,
};

struct Node {
  Kind kind = Kind::Null;
  // Where it is a record's field.
  std::optional<int32_t> field_id;
  // Of a fixed.
  size_t size = 0;
  // A record's fields, a union's branches, or the one type of an array's items or a map's values.
  std::vector<Node> children;
};

// Throws bad_file_format, also for a type that contains itself.
Node parse_schema(std::string_view json);

}  // namespace trawl::avro
