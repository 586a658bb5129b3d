#include "plan/serialize/read_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/utf8.h"

namespace trawl::serial {
namespace {

Type nested_type(StoredType stored) {
  if (stored.id == TypeId::Struct) {
    return Type::structure(std::move(stored.fields));
  }
  require(stored.fields.size() == 1, "a list or a map has not one type of element");
  const Type& element = stored.fields[0].type;
  if (stored.id == TypeId::Map) {
    require(element.id() == TypeId::Struct && element.fields().size() == 2,
            "a map's entry is not a key and a value");
    return Type::map(element.fields()[0].type, element.fields()[1].type);
  }
  require(std::in_range<int32_t>(stored.width), "a list is too wide");
  return stored.id == TypeId::List ? Type::list(element) : Type::fixed_list(element, stored.width);
}

template <class Integer>
Integer read_signed(WireReader& wire) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(wire.get_signed(Limits::min(), Limits::max()));
}

Int128 read_integer(WireReader& wire, const Type& type) {
  if (type.is_numeric()) {
    return wire.get_signed(type.range().first, type.range().second);
  }
  if (type.id() == TypeId::Time) {
    return wire.get_signed(0, Int128{86'400} * type.ticks_per_second());
  }
  if (type.id() == TypeId::Uuid) {
    const auto most = static_cast<Int128>(~UInt128{0} >> 1U);
    return wire.get_signed(-most - 1, most);
  }
  return type.id() == TypeId::Date ? read_signed<int32_t>(wire) : read_signed<int64_t>(wire);
}

Value read_float(WireReader& wire, const Type& type) {
  const double number = wire.get_double();
  Value value = Value::floating(type, number);
  const double held = type.id() == TypeId::Float16 ? half_to_float(float_to_half(value.as<float>()))
                                                   : value.as_double();
  require(held == number || std::isnan(number), "a number does not fit its type");
  return value;
}

Value read_nested(WireReader& wire, const Type& type) {
  const size_t count = wire.get_count();
  const bool is_struct = type.id() == TypeId::Struct;
  require(!is_struct || count == type.fields().size(), "a struct does not have its type's fields");
  require(type.id() != TypeId::FixedList || count == type.width(),
          "a list does not have its type's width");
  std::vector<Value> children;
  while (children.size() < count) {
    const Value& child = children.emplace_back(
        read_untyped_value(wire, type.fields()[is_struct ? children.size() : 0].type));
    require(type.id() != TypeId::Map || (!child.is_null() && !child.children()[0].is_null()),
            "a map has a NULL key");
  }
  return Value::nested(type, std::move(children));
}

}  // namespace

Type restore_type(StoredType stored) {
  const auto [id, precision, scale, unit, width] =
      std::tuple(stored.id, stored.precision, stored.scale, stored.unit, stored.width);
  const size_t field_count = stored.fields.size();
  Type type(id);
  if (type.is_nested()) {
    type = nested_type(std::move(stored));
  } else if (id == TypeId::Decimal) {
    require(precision >= 1 && precision <= Type::max_precision && scale <= precision,
            "a DECIMAL's digits are out of range");
    type = Type::decimal(precision, scale);
  } else if (id == TypeId::Time || id == TypeId::Timestamp || id == TypeId::TimestampTz) {
    type = Type::temporal(id, unit);
  }
  require(type.precision() == precision && type.scale() == scale && type.unit() == unit &&
              type.width() == width && type.fields().size() == field_count,
          "a type has another's parameters");
  return type;
}

Value read_untyped_value(WireReader& wire, const Type& type) {
  if (wire.get_unsigned(type.id() == TypeId::Null ? 0 : 1) == 0) {
    return Value::null(type);
  }
  switch (type.physical()) {
    case PhysicalType::Bool:
      return Value::integer(type, wire.get_signed(0, 1));
    case PhysicalType::Int32:
    case PhysicalType::Int64:
    case PhysicalType::Int128:
      return Value::integer(type, read_integer(wire, type));
    case PhysicalType::Float:
    case PhysicalType::Double:
      return read_float(wire, type);
    case PhysicalType::Interval:
      return Value::interval(
          {read_signed<int32_t>(wire), read_signed<int32_t>(wire), read_signed<int64_t>(wire)});
    case PhysicalType::String: {
      const std::string_view bytes = wire.get_string();
      require(type.id() == TypeId::Binary || is_valid_utf8(bytes), "a text is not UTF-8");
      return Value::string(type, std::string(bytes));
    }
    case PhysicalType::List:
    case PhysicalType::Struct:
      return read_nested(wire, type);
  }
  unreachable();
}

}  // namespace trawl::serial
