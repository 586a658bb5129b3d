#include "storage/iceberg/projection.h"

#include <algorithm>
#include <charconv>

#include "base/utf8.h"
#include "function/binary_text.h"
#include "function/cast.h"
#include "storage/iceberg/single_value.h"

namespace trawl::iceberg {
namespace {

bool is_timestamp(const Type& type) {
  return type.id() == TypeId::Timestamp || type.id() == TypeId::TimestampTz;
}

// Besides promotions, this allows for files that were written before they joined a table.
bool can_convert(const Type& from, const Type& to) {
  if (to.is_nested()) {
    return from.physical() == to.physical() &&
           (from.id() == TypeId::Map) == (to.id() == TypeId::Map);
  }
  if (from.id() == TypeId::Decimal && to.id() == TypeId::Decimal) {
    return from.scale() == to.scale();
  }
  const bool is_bytes = from.physical() == PhysicalType::String;
  return from.id() == to.id() || (from.is_integer() && to.is_integer()) ||
         (from.is_float() && to.is_float()) || (is_timestamp(from) && is_timestamp(to)) ||
         (from.id() == TypeId::Date && to.id() == TypeId::Timestamp) ||
         (is_bytes && (to.physical() == PhysicalType::String || to.id() == TypeId::Uuid));
}

Vector bytes_as_text(const Vector& flat) {
  for (size_t row = 0; row < flat.size(); ++row) {
    if (!flat.is_null(row) && !is_valid_utf8(flat.values<StringView>()[row].text())) {
      throw error(sqlstate::invalid_encoding, "a string is not UTF-8");
    }
  }
  return flat.relabel(TypeId::Text);
}

Vector bytes_as_uuids(const Vector& flat) {
  Vector result = Vector::allocate(TypeId::Uuid, flat.size());
  for (size_t row = 0; row < flat.size(); ++row) {
    const Converted<Int128> uuid = uuid_from_bytes(flat.values<StringView>()[row].text());
    if (uuid.fault && !flat.is_null(row)) {
      throw error(sqlstate::data_corrupted, "a UUID does not have 16 bytes");
    }
    result.mutable_values<Int128>()[row] = uuid.value;
  }
  result.share_validity(flat);
  return result;
}

Vector convert_primitive(Vector flat, const Type& type, const QueryContext& context) {
  if (flat.type().physical() == PhysicalType::String) {
    if (type.id() == TypeId::Uuid) {
      return bytes_as_uuids(flat);
    }
    return type.id() == TypeId::Text ? bytes_as_text(flat) : flat.relabel(type);
  }
  if (is_timestamp(flat.type())) {
    // The table says whether they are instants. A cast would shift them by the session's zone.
    flat = flat.relabel(Type::temporal(type.id(), flat.type().unit()));
  }
  if (flat.type() == type) {
    return flat;
  }
  return make_cast_kernel(flat.type(), type, CastFailure::Raise, context)({&flat, 1}, flat.size());
}

void require_width(const Vector& lists, uint32_t width) {
  for (size_t row = 0; row < lists.size(); ++row) {
    const uint32_t length = lists.values<ListEntry>()[row].length;
    if (length != width && !lists.is_null(row)) {
      throw error(sqlstate::data_exception, "a list has {} elements, and the table says {}", length,
                  width);
    }
  }
}

Value value_where_missing(const SchemaField& field, const Type& type) {
  Value value = initial_default(field, type);
  if (value.is_null() && field.is_required) {
    throw error(sqlstate::data_corrupted, "it lacks the required field \"{}\"", field.name);
  }
  return value;
}

}  // namespace

std::optional<FieldId> field_id_of(const Field& stored) {
  for (const auto& [key, text] : stored.metadata) {
    FieldId id = -1;
    if (key == "PARQUET:field_id") {
      std::from_chars(text.data(), text.data() + text.size(), id);
    }
    if (id >= 0) {
      return id;
    }
  }
  return std::nullopt;
}

bool holds_field(const Field& stored, FieldId field, const TableMetadata& metadata) {
  const std::optional<FieldId> id = field_id_of(stored);
  if (id || !metadata.name_mapping) {
    return id == field;
  }
  const auto names = metadata.name_mapping->find(field);
  return names != metadata.name_mapping->end() &&
         std::ranges::count(names->second, stored.name) > 0;
}

std::optional<Value> identity_partition(const FileFacts& facts, FieldId field, const Type& type) {
  const PartitionSpec& spec = facts.metadata.spec(facts.file.spec_id);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].source_id != field ||
        spec.fields[i].transform.kind != TransformKind::Identity) {
      continue;
    }
    const Value& value = facts.file.partition[i];
    if (value.is_null() || value.type() == type) {
      return value.is_null() ? Value::null(type) : value;
    }
    // The value has the field's latest type, and this may be an earlier one.
    if (can_convert(type, value.type())) {
      return cast_value(value, type, QueryContext());
    }
  }
  return std::nullopt;
}

Projection::Projection(const Field* stored, const SchemaField& field, Type type,
                       const FileFacts& facts)
    : type_(std::move(type)), constant_(identity_partition(facts, field.id, type_)) {
  if (constant_) {
    return;
  }
  if (stored == nullptr) {
    constant_ = value_where_missing(field, type_);
    return;
  }
  const Type& from = stored->type;
  if (from.id() == TypeId::Null || type_.id() == TypeId::Null) {
    constant_ = Value::null(type_);
    return;
  }
  if (!can_convert(from, type_)) {
    throw error(sqlstate::datatype_mismatch, "it stores \"{}\" as {}, and the table says {}",
                field.name, from.to_string(), type_.to_string());
  }
  if (!type_.is_nested()) {
    is_plain_ = from == type_ || (from.is_numeric() && cast_is_lossless(from, type_));
    return;
  }
  if (field.type.kind == TypeKind::Struct) {
    project_struct(from, field.type, facts);
  } else if (field.type.kind == TypeKind::Variant) {
    project_variant(from, facts);
  } else {
    project_list(from, field.type, facts);
  }
  is_plain_ = from == type_;
  for (size_t i = 0; i < children_.size(); ++i) {
    is_plain_ = is_plain_ && children_[i].is_plain_ && children_[i].position_ == i;
  }
}

void Projection::project_struct(const Type& stored, const FieldType& type, const FileFacts& facts) {
  const std::span<const Field> fields = stored.fields();
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const auto found = std::ranges::find_if(fields, [&](const Field& candidate) {
      return holds_field(candidate, type.fields[i].id, facts.metadata);
    });
    children_.emplace_back(found == fields.end() ? nullptr : &*found, type.fields[i],
                           type_.fields()[i].type, facts);
    children_.back().position_ = found - fields.begin();
  }
}

// The parts of a variant have no ids.
void Projection::project_variant(const Type& stored, const FileFacts& facts) {
  const std::span<const Field> fields = stored.fields();
  for (const Field& part : type_.fields()) {
    const auto found = std::ranges::find(fields, part.name, &Field::name);
    if (found == fields.end() || fields.size() != type_.fields().size()) {
      throw error(sqlstate::feature_not_supported, "shredded variants are not supported");
    }
    children_.emplace_back(&*found, SchemaField{-1, part.name}, part.type, facts);
    children_.back().position_ = found - fields.begin();
  }
}

// An element, a key or a value can be neither added nor dropped, so its place identifies it.
void Projection::project_list(const Type& stored, const FieldType& type, const FileFacts& facts) {
  const bool is_map = type.kind == TypeKind::Map;
  const std::span<const Field> from = is_map ? stored.element().fields() : stored.fields();
  const std::span<const Field> to = is_map ? type_.element().fields() : type_.fields();
  for (size_t i = 0; i < to.size(); ++i) {
    children_.emplace_back(&from[i], type.fields[i], to[i].type, facts);
    children_.back().position_ = i;
  }
}

Vector Projection::apply(const Vector& stored, const QueryContext& context) const {
  if (constant_) {
    return Vector::constant(*constant_, stored.size());
  }
  if (is_plain_ && stored.type() == type_) {
    return stored;
  }
  return type_.is_nested() ? convert_nested(stored.flatten(), context)
                           : convert_primitive(stored.flatten(), type_, context);
}

Vector Projection::convert_nested(const Vector& flat, const QueryContext& context) const {
  if (type_.id() == TypeId::FixedList) {
    require_width(flat, type_.width());
  }
  const bool is_map = type_.id() == TypeId::Map;
  const Vector& parent = is_map ? flat.child() : flat;
  std::vector<Vector> children;
  for (const Projection& child : children_) {
    // A list's child has a size of its own.
    const bool is_stored = !child.constant_ || type_.is_list();
    children.push_back(
        child.apply(is_stored ? parent.child(child.position_) : parent, context).flatten());
  }
  if (is_map) {
    Vector entries = Vector::allocate(type_.element(), parent.size());
    entries.set_children(std::move(children));
    children = {std::move(entries)};
  }
  const auto owner = std::make_shared<const Vector>(flat);
  Vector result = Vector::wrap(type_, flat.size(), flat.values<void>(), owner);
  result.share_validity(flat);
  result.set_children(std::move(children));
  return result;
}

}  // namespace trawl::iceberg
