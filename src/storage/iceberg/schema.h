// Iceberg's types and schemas. A field is known by its id, and its name may change.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trawl::iceberg {

using FieldId = int32_t;

// The ids that the specification reserves.
namespace reserved_id {
inline constexpr FieldId deleted_file_path = 2147483546;
inline constexpr FieldId deleted_position = 2147483545;
inline constexpr FieldId row_id = 2147483540;
inline constexpr FieldId last_updated_sequence_number = 2147483539;
}  // namespace reserved_id

enum class TypeKind : uint8_t {
  Unknown,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Decimal,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  TimestampNs,
  TimestampTzNs,
  String,
  Uuid,
  Binary,  // also fixed, and geometry and geography as WKB
  Variant,
  Struct,
  List,
  Map,
};

struct SchemaField;

struct FieldType {
  TypeKind kind = TypeKind::Unknown;
  // Of a decimal.
  int precision = 0;
  int scale = 0;
  // A struct's fields, a list's "element", or a map's "key" and "value".
  std::vector<SchemaField> fields;

  bool is_nested() const { return kind >= TypeKind::Struct; }
};

struct SchemaField {
  FieldId id = 0;
  std::string name;
  FieldType type;
  bool is_required = false;
  // As JSON, the value in rows that were written before the field existed. Empty for NULL.
  std::string initial_default;
};

struct TableSchema {
  int32_t id = 0;
  std::vector<SchemaField> fields;

  // The fields from the top level down to the one with this id. Empty if there is none.
  std::vector<const SchemaField*> path_to(FieldId field) const;
};

// As metadata spells it: "long", "decimal(9, 2)". Throws bad_file_format.
FieldType parse_primitive_type(std::string_view spelling);

}  // namespace trawl::iceberg
