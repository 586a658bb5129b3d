#include "storage/iceberg/schema.h"

#include <charconv>

#include "base/error.h"
#include "column/type.h"

namespace trawl::iceberg {
namespace {

// The kinds that take no parameters.
constexpr std::pair<std::string_view, TypeKind> plain_kinds[] = {
    {"unknown", TypeKind::Unknown},
    {"boolean", TypeKind::Boolean},
    {"int", TypeKind::Int},
    {"long", TypeKind::Long},
    {"float", TypeKind::Float},
    {"double", TypeKind::Double},
    {"date", TypeKind::Date},
    {"time", TypeKind::Time},
    {"timestamp", TypeKind::Timestamp},
    {"timestamptz", TypeKind::TimestampTz},
    {"timestamp_ns", TypeKind::TimestampNs},
    {"timestamptz_ns", TypeKind::TimestampTzNs},
    {"string", TypeKind::String},
    {"uuid", TypeKind::Uuid},
    {"binary", TypeKind::Binary},
    {"variant", TypeKind::Variant},
};

bool search(std::span<const SchemaField> fields, FieldId id,
            std::vector<const SchemaField*>& path) {
  for (const SchemaField& field : fields) {
    path.push_back(&field);
    if (field.id == id || search(field.type.fields, id, path)) {
      return true;
    }
    path.pop_back();
  }
  return false;
}

// Removes `before` and the number after it from `text`. Negative if they are not there.
int take_number(std::string_view& text, std::string_view before) {
  if (!text.starts_with(before)) {
    return -1;
  }
  int number = -1;
  const char* end = text.data() + text.size();
  text = {std::from_chars(text.data() + before.size(), end, number).ptr, end};
  return number;
}

}  // namespace

std::vector<const SchemaField*> TableSchema::path_to(FieldId field) const {
  std::vector<const SchemaField*> path;
  search(fields, field, path);
  return path;
}

FieldType parse_primitive_type(std::string_view spelling) {
  for (const auto& [name, kind] : plain_kinds) {
    if (spelling == name) {
      return {kind};
    }
  }
  if (spelling.starts_with("fixed") || spelling.starts_with("geometry") ||
      spelling.starts_with("geography")) {
    return {TypeKind::Binary};
  }
  std::string compact(spelling);
  std::erase(compact, ' ');
  std::string_view rest = compact;
  const int precision = take_number(rest, "decimal(");
  const int scale = take_number(rest, ",");
  if (rest == ")" && precision >= 1 && precision <= Type::max_precision && scale >= 0 &&
      scale <= precision) {
    return {TypeKind::Decimal, precision, scale};
  }
  throw error(sqlstate::bad_file_format, "the type \"{}\" is not known", spelling);
}

}  // namespace trawl::iceberg
