#include "column/type.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "column/physical.h"

namespace trawl {
namespace {

struct TypeFacts {
  std::string_view name;
  PhysicalType physical;
};

TypeFacts facts_of(TypeId id) {
  switch (id) {
    case TypeId::Null:
      return {"NULL", PhysicalType::Bool};
    case TypeId::Unknown:
      return {"UNKNOWN", PhysicalType::String};
    case TypeId::Boolean:
      return {"BOOLEAN", PhysicalType::Bool};
    case TypeId::Int8:
      return {"TINYINT", PhysicalType::Int32};
    case TypeId::Int16:
      return {"SMALLINT", PhysicalType::Int32};
    case TypeId::Int32:
      return {"INTEGER", PhysicalType::Int32};
    case TypeId::Int64:
      return {"BIGINT", PhysicalType::Int64};
    case TypeId::UInt8:
      return {"UTINYINT", PhysicalType::Int32};
    case TypeId::UInt16:
      return {"USMALLINT", PhysicalType::Int32};
    case TypeId::UInt32:
      return {"UINTEGER", PhysicalType::Int64};
    case TypeId::UInt64:
      return {"UBIGINT", PhysicalType::Int128};
    case TypeId::Float16:
      return {"FLOAT16", PhysicalType::Float};
    case TypeId::Float32:
      return {"REAL", PhysicalType::Float};
    case TypeId::Float64:
      return {"DOUBLE", PhysicalType::Double};
    case TypeId::Decimal:
      return {"DECIMAL", PhysicalType::Int128};
    case TypeId::Text:
      return {"TEXT", PhysicalType::String};
    case TypeId::Binary:
      return {"BYTEA", PhysicalType::String};
    case TypeId::Uuid:
      return {"UUID", PhysicalType::Int128};
    case TypeId::Date:
      return {"DATE", PhysicalType::Int32};
    case TypeId::Time:
      return {"TIME", PhysicalType::Int64};
    case TypeId::Timestamp:
      return {"TIMESTAMP", PhysicalType::Int64};
    case TypeId::TimestampTz:
      return {"TIMESTAMPTZ", PhysicalType::Int64};
    case TypeId::Interval:
      return {"INTERVAL", PhysicalType::Interval};
    case TypeId::List:
    case TypeId::FixedList:
      return {"LIST", PhysicalType::List};
    case TypeId::Struct:
      return {"STRUCT", PhysicalType::Struct};
    case TypeId::Map:
      return {"MAP", PhysicalType::List};
  }
  unreachable();
}

template <class T>
std::pair<Int128, Int128> limits_of() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

}  // namespace

Type::Type(TypeId id) : id_(id), physical_(facts_of(id).physical) {}

Type Type::decimal(int precision, int scale) {
  if (precision < 1 || precision > max_precision || scale < 0 || scale > precision) {
    throw error(sqlstate::invalid_parameter_value, "DECIMAL({},{}) is not a valid type", precision,
                scale)
        .with_hint("The precision is from 1 to 38, and the scale from 0 to the precision.");
  }
  Type type(TypeId::Decimal);
  type.physical_ = precision <= max_int64_precision ? PhysicalType::Int64 : PhysicalType::Int128;
  type.precision_ = static_cast<uint8_t>(precision);
  type.scale_ = static_cast<uint8_t>(scale);
  return type;
}

Type Type::temporal(TypeId id, TimeUnit unit) {
  Type type(id);
  type.unit_ = unit;
  return type;
}

Type Type::nested(TypeId id, std::vector<Field> fields) {
  Type type(id);
  type.fields_ = std::make_shared<const std::vector<Field>>(std::move(fields));
  return type;
}

Type Type::list(Type element) {
  return nested(TypeId::List, {{"item", std::move(element)}});
}

Type Type::fixed_list(Type element, uint32_t width) {
  Type type = nested(TypeId::FixedList, {{"item", std::move(element)}});
  type.width_ = width;
  return type;
}

Type Type::structure(std::vector<Field> fields) {
  return nested(TypeId::Struct, std::move(fields));
}

Type Type::map(Type key, Type value) {
  const Type entry = structure({{"key", std::move(key), false}, {"value", std::move(value)}});
  return nested(TypeId::Map, {{"entries", entry, false}});
}

const Type& Type::element() const {
  check(physical_ == PhysicalType::List, "only a list has an element type");
  return fields_->front().type;
}

std::span<const Field> Type::fields() const {
  return fields_ ? std::span<const Field>(*fields_) : std::span<const Field>();
}

std::pair<Int128, Int128> Type::range() const {
  if (id_ == TypeId::Decimal) {
    return {1 - powers_of_ten[precision_], powers_of_ten[precision_] - 1};
  }
  check(is_integer(), "only integers and decimals have a range");
  static const std::array ranges = {
      limits_of<int8_t>(),  limits_of<int16_t>(),  limits_of<int32_t>(),  limits_of<int64_t>(),
      limits_of<uint8_t>(), limits_of<uint16_t>(), limits_of<uint32_t>(), limits_of<uint64_t>()};
  return ranges[static_cast<size_t>(id_) - static_cast<size_t>(TypeId::Int8)];
}

std::string Type::to_string() const {
  if (id_ == TypeId::Decimal) {
    return fmt::format("DECIMAL({},{})", precision(), scale());
  }
  if (is_list()) {
    return element().to_string() + (id_ == TypeId::List ? "[]" : fmt::format("[{}]", width_));
  }
  if (id_ == TypeId::Map) {
    const auto entry = element().fields();
    return fmt::format("MAP({}, {})", entry[0].type.to_string(), entry[1].type.to_string());
  }
  if (id_ == TypeId::Struct) {
    std::string list;
    for (const Field& field : fields()) {
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", field.name, field.type.to_string());
    }
    return "STRUCT(" + list + ")";
  }
  return std::string(facts_of(id_).name) + (unit_ == TimeUnit::Nanosecond ? "(9)" : "");
}

bool Type::operator==(const Type& other) const {
  const auto same_field = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type == b.type;
  };
  return id_ == other.id_ && precision_ == other.precision_ && scale_ == other.scale_ &&
         unit_ == other.unit_ && width_ == other.width_ &&
         (fields_ == other.fields_ || std::ranges::equal(fields(), other.fields(), same_field));
}

size_t value_size(PhysicalType type) {
  if (type == PhysicalType::Struct) {
    return 0;
  }
  if (type == PhysicalType::List) {
    return sizeof(ListEntry);
  }
  return visit_scalar_type(type, []<class T>() { return sizeof(T); });
}

}  // namespace trawl
