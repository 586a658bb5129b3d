// Arithmetic on the scaled integers that hold decimals.

#pragma once

#include "column/type.h"
#include "column/vector.h"

namespace trawl {

inline bool is_exact_numeric(const Type& type) {
  return type.is_integer() || type.id() == TypeId::Decimal;
}

// The digits that an integer or a decimal type can have before the point.
int whole_digits(const Type& type);

// A DECIMAL with that room, cut down to 38 digits at the expense of the whole ones.
Type capped_decimal(int whole_digits, int scale);

// Rounds halves away from zero. The divisor is positive.
template <class T>
T divide_rounding(T dividend, T divisor) {
  const T remainder = dividend % divisor;
  const T magnitude = remainder < 0 ? -remainder : remainder;
  const T away = dividend < 0 ? -1 : 1;
  return (dividend / divisor) + (magnitude >= divisor - magnitude ? away : 0);
}

// Correctly rounded.
double decimal_to_double(Int128 stored, int scale);

// Calls `visit.operator()<T>()` with the C++ type of an integer physical type.
template <class Visitor>
decltype(auto) visit_integer_type(const Type& type, const Visitor& visit) {
  if (type.physical() == PhysicalType::Int32) {
    return visit.template operator()<int32_t>();
  }
  if (type.physical() == PhysicalType::Int64) {
    return visit.template operator()<int64_t>();
  }
  check(type.physical() == PhysicalType::Int128, "the type is held in an integer");
  return visit.template operator()<Int128>();
}

// Whether the rows of a flat integer or decimal vector that are not NULL lie in its type's range.
bool is_within_range(const Vector& vector);

}  // namespace trawl
