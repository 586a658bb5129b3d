#include "storage/iceberg/type_mapping.h"

#include <charconv>

#include "base/error.h"

namespace trawl::iceberg {
namespace {

// 0 for a list of variable size.
uint32_t list_width(FieldId list, const Properties& properties) {
  uint32_t width = 0;
  const auto found = properties.find(fmt::format("trawl.list-width.{}", list));
  if (found != properties.end()) {
    std::from_chars(found->second.data(), found->second.data() + found->second.size(), width);
  }
  return width;
}

Type convert(const FieldType& type, const Properties& properties) {
  std::vector<Field> fields;
  for (const SchemaField& field : type.fields) {
    fields.push_back(to_sql_field(field, properties));
  }
  switch (type.kind) {
    case TypeKind::Unknown:
      return TypeId::Null;
    case TypeKind::Boolean:
      return TypeId::Boolean;
    case TypeKind::Int:
      return TypeId::Int32;
    case TypeKind::Long:
      return TypeId::Int64;
    case TypeKind::Float:
      return TypeId::Float32;
    case TypeKind::Double:
      return TypeId::Float64;
    case TypeKind::Decimal:
      return Type::decimal(type.precision, type.scale);
    case TypeKind::Date:
      return TypeId::Date;
    case TypeKind::Time:
      return TypeId::Time;
    case TypeKind::Timestamp:
      return TypeId::Timestamp;
    case TypeKind::TimestampTz:
      return TypeId::TimestampTz;
    case TypeKind::TimestampNs:
      return Type::temporal(TypeId::Timestamp, TimeUnit::Nanosecond);
    case TypeKind::TimestampTzNs:
      return Type::temporal(TypeId::TimestampTz, TimeUnit::Nanosecond);
    case TypeKind::String:
      return TypeId::Text;
    case TypeKind::Uuid:
      return TypeId::Uuid;
    case TypeKind::Binary:
      return TypeId::Binary;
    case TypeKind::Variant:
      return Type::structure({{"metadata", TypeId::Binary}, {"value", TypeId::Binary}});
    case TypeKind::Struct:
      return Type::structure(std::move(fields));
    case TypeKind::List:
      return Type::list(fields[0].type);
    case TypeKind::Map:
      return Type::map(fields[0].type, fields[1].type);
  }
  unreachable();
}

}  // namespace

Type to_sql_type(const FieldType& type) {
  return convert(type, {});
}

Field to_sql_field(const SchemaField& field, const Properties& properties) {
  Type type = convert(field.type, properties);
  if (field.type.kind == TypeKind::List) {
    if (const uint32_t width = list_width(field.id, properties); width > 0) {
      type = Type::fixed_list(type.element(), width);
    }
  }
  return {field.name, std::move(type), !field.is_required};
}

}  // namespace trawl::iceberg
