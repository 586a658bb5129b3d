#include "function/cast.h"

#include <cmath>

#include "function/binary_text.h"
#include "function/cast/conversions.h"
#include "function/characters.h"

namespace trawl {
namespace {

bool is_temporal(const Type& type) {
  return type.id() >= TypeId::Date && type.id() <= TypeId::Interval;
}

bool is_textual(const Type& type) {
  return type.id() == TypeId::Text || type.id() == TypeId::Unknown;
}

Kernel make_flat_cast(const Conversion& conversion, const QueryContext& context) {
  const Type& from = conversion.from;
  const Type& to = conversion.to;
  if (is_textual(from)) {
    return to.is_nested() ? make_nested_cast_from_text(conversion, context)
                          : make_cast_from_text(conversion, context);
  }
  if (to.id() == TypeId::Text) {
    return make_cast_to_text(from, context);
  }
  if (from.is_nested()) {
    return make_nested_cast(conversion, context);
  }
  if (is_temporal(from)) {
    return make_temporal_cast(conversion, context);
  }
  if (from.id() == TypeId::Uuid) {
    return row_kernel(to, uuid_to_bytes);
  }
  if (from.id() == TypeId::Binary) {
    return converting_kernel<std::string_view>(conversion, uuid_from_bytes);
  }
  return make_numeric_cast(conversion);
}

// A query vector in double precision, for a column in single. Empty for any other cast, and if an
// element is NULL or may be out of range.
std::optional<Value> narrow_vector(const Value& value, const Type& to) {
  const std::optional<std::span<const double>> wide = value.as_floats<double>();
  if (!wide || !to.is_list() || to.element().id() != TypeId::Float32) {
    return std::nullopt;
  }
  std::vector<float> narrow(wide->begin(), wide->end());
  uint32_t infinities = 0;
  for (const float element : narrow) {
    infinities += std::isinf(element) ? 1 : 0;
  }
  if (infinities > 0 || (to.id() == TypeId::FixedList && to.width() != narrow.size())) {
    return std::nullopt;
  }
  return Value::floats<float>(to, std::move(narrow));
}

}  // namespace

void Conversion::fail(const Vector& input, size_t row, Fault fault) const {
  if (failure == CastFailure::GiveNull) {
    return;
  }
  const std::string text = to_string(input.value(row));
  std::string shown(first_characters(text, 100));
  shown += shown.size() < text.size() ? ".." : "";
  if (fault == Fault::Malformed) {
    throw error(
        is_temporal(to) ? sqlstate::invalid_datetime_format : sqlstate::invalid_text_representation,
        "invalid input syntax for type {}: \"{}\"", to.to_string(), shown);
  }
  throw error(is_temporal(to) ? sqlstate::datetime_overflow : sqlstate::numeric_out_of_range,
              "value \"{}\" is out of range for type {}", shown, to.to_string());
}

Kernel make_cast_kernel(const Type& from, const Type& to, CastFailure failure,
                        const QueryContext& context) {
  if (!can_cast(from, to, CastContext::Explicit)) {
    throw error(sqlstate::cannot_coerce, "cannot cast type {} to {}", from.to_string(),
                to.to_string());
  }
  if (from == to) {
    return [](Vectors arguments, size_t) { return arguments[0]; };
  }
  if (from.id() == TypeId::Null) {
    return constant_kernel(Value::null(to));
  }
  if (is_textual(from) && is_textual(to)) {
    return [to](Vectors arguments, size_t) { return arguments[0].relabel(to); };
  }
  return [cast = make_flat_cast({from, to, failure}, context)](Vectors arguments, size_t size) {
    if (arguments[0].is_flat()) {
      return cast(arguments, size);
    }
    const Vector first = arguments[0].slice(0, std::min<size_t>(size, 1)).flatten();
    const Vector result = cast({&first, 1}, first.size());
    return size <= 1 ? result : Vector::repeat(result, 0, size);
  };
}

Value cast_value(const Value& value, const Type& to, const QueryContext& context,
                 CastFailure failure) {
  if (value.type() == to) {
    return value;
  }
  if (value.type().is_integer() && to.is_integer() && !value.is_null()) {
    const auto [least, greatest] = to.range();
    if (value.as_integer() >= least && value.as_integer() <= greatest) {
      return Value::integer(to, value.as_integer());
    }
  }
  if (std::optional<Value> narrowed = narrow_vector(value, to)) {
    return std::move(*narrowed);
  }
  const Vector input = Vector::constant(value, 1);
  return make_cast_kernel(value.type(), to, failure, context)({&input, 1}, 1).value(0);
}

std::string to_string(const Value& value) {
  return value.is_null() ? "NULL" : cast_value(value, TypeId::Text, QueryContext()).as_string();
}

}  // namespace trawl
