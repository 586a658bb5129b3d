#include "storage/parquet/write/output_schema.h"

#include <span>
#include <utility>

#include "base/error.h"
#include "column/physical.h"

namespace trawl::pq {
namespace {

enum class Repetition : uint8_t { Required, Optional, Repeated };

// The members of the union LogicalType, and the older ConvertedType.
namespace logical {
constexpr int string = 1, map = 2, list = 3, decimal = 5, date = 6, time = 7, timestamp = 8,
              unknown = 11, uuid = 14, variant = 16;
}  // namespace logical
namespace converted {
constexpr int utf8 = 0, map = 1, list = 3, decimal = 5, date = 6, timestamp_micros = 10;
}  // namespace converted

bool is_repeated(const OutputField& field) {
  return field.type.physical() == PhysicalType::List;
}

const char* repeated_group_name(const OutputField& field) {
  return field.type.id() == TypeId::Map ? "key_value" : "list";
}

uint32_t decimal_width(int precision) {
  uint32_t width = 1;
  while (powers_of_ten[precision] >> (8 * width - 1) != 0) {
    ++width;
  }
  return width;
}

std::pair<OutputType, uint32_t> storage_of(const OutputField& field) {
  constexpr int most_int32_digits = 9;
  const Type& type = field.type;
  const bool is_decimal = type.id() == TypeId::Decimal;
  switch (type.physical()) {
    case PhysicalType::Bool:
      return {type.id() == TypeId::Null ? OutputType::Int32 : OutputType::Boolean, 0};
    case PhysicalType::Int32:
      return {OutputType::Int32, 4};
    case PhysicalType::Int64:
      if (is_decimal && type.precision() <= most_int32_digits) {
        return {OutputType::Int32, 4};
      }
      return {OutputType::Int64, 8};
    case PhysicalType::Int128:
      return {OutputType::FixedBytes, is_decimal ? decimal_width(type.precision()) : 16};
    case PhysicalType::Float:
      return {OutputType::Float, 4};
    case PhysicalType::Double:
      return {OutputType::Double, 8};
    case PhysicalType::String:
      return {field.fixed_length > 0 ? OutputType::FixedBytes : OutputType::Bytes,
              field.fixed_length};
    case PhysicalType::Interval:
    case PhysicalType::List:
    case PhysicalType::Struct:
      break;
  }
  internal_error("a leaf has a type that Parquet lacks");
}

// `leaf` describes the way down to the field's parent.
void collect_leaves(const OutputField& field, OutputLeaf leaf, std::vector<OutputLeaf>& leaves) {
  leaf.fields.push_back(&field);
  leaf.path.push_back(field.name);
  if (leaf.max_definition > UINT8_MAX - 2) {
    throw error(sqlstate::limit_exceeded, "column \"{}\" is nested too deeply to be written",
                leaf.path.front());
  }
  leaf.max_definition += field.is_required ? 0 : 1;
  if (is_repeated(field)) {
    leaf.path.emplace_back(repeated_group_name(field));
    ++leaf.max_definition;
    ++leaf.max_repetition;
  }
  for (const OutputField& child : field.children) {
    collect_leaves(child, leaf, leaves);
  }
  if (field.children.empty()) {
    std::tie(leaf.stored, leaf.width) = storage_of(field);
    leaves.push_back(std::move(leaf));
  }
}

size_t count_elements(std::span<const OutputField> fields) {
  size_t count = 0;
  for (const OutputField& field : fields) {
    count += (is_repeated(field) ? 2 : 1) + count_elements(field.children);
  }
  return count;
}

struct Annotation {
  std::optional<int> logical;
  std::optional<int> converted;
};

Annotation annotation_of(const OutputField& field) {
  const TypeId id = field.type.id();
  if (is_repeated(field)) {
    return id == TypeId::Map ? Annotation{logical::map, converted::map}
                             : Annotation{logical::list, converted::list};
  }
  if (id == TypeId::TimestampTz && field.type.unit() == TimeUnit::Microsecond) {
    return {logical::timestamp, converted::timestamp_micros};
  }
  static constexpr std::pair<TypeId, Annotation> by_type[] = {
      {TypeId::Null, {logical::unknown}},
      {TypeId::Text, {logical::string, converted::utf8}},
      {TypeId::Decimal, {logical::decimal, converted::decimal}},
      {TypeId::Uuid, {logical::uuid}},
      {TypeId::Date, {logical::date, converted::date}},
      {TypeId::Time, {logical::time}},
      {TypeId::Timestamp, {logical::timestamp}},
      {TypeId::TimestampTz, {logical::timestamp}},
  };
  for (const auto& [known, annotation] : by_type) {
    if (known == id) {
      return annotation;
    }
  }
  return field.is_variant ? Annotation{logical::variant} : Annotation{};
}

void write_logical_type(int member, const Type& type, ThriftWriter& out) {
  out.structure(member, [&] {
    if (member == logical::decimal) {
      out.i32(1, type.scale());
      out.i32(2, type.precision());
    } else if (member == logical::time || member == logical::timestamp) {
      out.boolean(1, type.id() == TypeId::TimestampTz);
      out.structure(2, [&] { out.empty_structure(type.unit() == TimeUnit::Microsecond ? 2 : 3); });
    }
  });
}

void write_element(const OutputField& field, ThriftWriter& out) {
  if (field.children.empty()) {
    const auto [stored, width] = storage_of(field);
    out.i32(1, static_cast<int32_t>(stored));
    if (stored == OutputType::FixedBytes) {
      out.i32(2, static_cast<int32_t>(width));
    }
  }
  out.i32(3, static_cast<int32_t>(field.is_required ? Repetition::Required : Repetition::Optional));
  out.binary(4, field.name);
  if (!field.children.empty()) {
    out.i32(5, is_repeated(field) ? 1 : static_cast<int32_t>(field.children.size()));
  }
  const Annotation annotation = annotation_of(field);
  if (annotation.converted) {
    out.i32(6, *annotation.converted);
  }
  if (field.type.id() == TypeId::Decimal) {
    out.i32(7, field.type.scale());
    out.i32(8, field.type.precision());
  }
  if (field.id) {
    out.i32(9, *field.id);
  }
  if (annotation.logical) {
    out.structure(10, [&] { write_logical_type(*annotation.logical, field.type, out); });
  }
}

void write_elements(std::span<const OutputField> fields, ThriftWriter& out) {
  for (const OutputField& field : fields) {
    out.struct_element([&] { write_element(field, out); });
    if (is_repeated(field)) {
      out.struct_element([&] {
        out.i32(3, static_cast<int32_t>(Repetition::Repeated));
        out.binary(4, repeated_group_name(field));
        out.i32(5, static_cast<int32_t>(field.children.size()));
      });
    }
    write_elements(field.children, out);
  }
}

}  // namespace

std::string OutputLeaf::name(const OutputField* last) const {
  std::string name = fields.front()->name;
  for (size_t i = 1; i < fields.size() && fields[i - 1] != last; ++i) {
    name += '.' + fields[i]->name;
  }
  return name;
}

OutputSchema::OutputSchema(std::vector<OutputField> columns) : columns_(std::move(columns)) {
  for (const OutputField& column : columns_) {
    collect_leaves(column, {}, leaves_);
  }
}

void OutputSchema::write(int field, ThriftWriter& out) const {
  out.list(field, Wire::Struct, 1 + count_elements(columns_));
  out.struct_element([&] {
    out.binary(4, "table");
    out.i32(5, static_cast<int32_t>(columns_.size()));
  });
  write_elements(columns_, out);
}

}  // namespace trawl::pq
