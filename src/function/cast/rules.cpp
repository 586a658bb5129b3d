// Which casts exist, which happen unasked, and which can fail.

#include <algorithm>

#include "base/names.h"
#include "function/cast.h"
#include "function/cast/conversions.h"
#include "function/cast/map_keys.h"
#include "function/decimal.h"

namespace trawl {
namespace {

bool is_timestamp(const Type& type) {
  return type.id() == TypeId::Timestamp || type.id() == TypeId::TimestampTz;
}

bool has_date(const Type& type) {
  return type.id() == TypeId::Date || is_timestamp(type);
}

bool are_lists_or_maps(const Type& from, const Type& to) {
  return (from.is_list() && to.is_list()) || (from.id() == TypeId::Map && to.id() == TypeId::Map);
}

bool are_matching_structs(const Type& from, const Type& to) {
  return from.id() == TypeId::Struct && to.id() == TypeId::Struct &&
         from.fields().size() == to.fields().size();
}

bool checks_width(const Type& from, const Type& to) {
  return to.id() == TypeId::FixedList && (from.id() != to.id() || from.width() != to.width());
}

// Whether `test` holds for each pair of an element or a field and what it is cast to.
template <class Test>
bool all_children(const Type& from, const Type& to, const Test& test) {
  const std::vector<size_t> sources = source_fields(from, to);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!test(from.fields()[sources[i]].type, to.fields()[i].type)) {
      return false;
    }
  }
  return true;
}

// Whether every value of one integer or decimal type is within the range of another.
bool exact_range_fits(const Type& from, const Type& to) {
  if (to.id() == TypeId::Decimal) {
    const int carry = to.scale() < from.scale() ? 1 : 0;
    return whole_digits(from) + carry <= whole_digits(to);
  }
  const Int128 unit = powers_of_ten[from.scale()];
  return divide_rounding(from.range().first, unit) >= to.range().first &&
         divide_rounding(from.range().second, unit) <= to.range().second;
}

// Whether a floating-point type tells all the values of an integer or a decimal type apart.
bool float_holds(const Type& floating, const Type& exact) {
  const int digits =
      floating.id() == TypeId::Float64 ? 15 : (floating.id() == TypeId::Float32 ? 6 : 3);
  return whole_digits(exact) + exact.scale() <= digits;
}

bool widens(const Type& from, const Type& to) {
  if (to.is_float()) {
    return !from.is_float() || from.id() < to.id();
  }
  return to.is_integer() ? from.is_integer() && exact_range_fits(from, to) : !from.is_float();
}

std::optional<CastContext> scalar_cast_context(const Type& from, const Type& to) {
  const auto is_between = [&](bool (*test)(const Type&), TypeId other) {
    return (test(from) && to.id() == other) || (test(to) && from.id() == other);
  };
  if (from.is_numeric() && to.is_numeric()) {
    return widens(from, to) ? CastContext::Implicit : CastContext::Assignment;
  }
  if (has_date(from) && has_date(to)) {
    return from.id() <= to.id() ? CastContext::Implicit : CastContext::Assignment;
  }
  if (from.id() == TypeId::Time && (to.id() == TypeId::Time || to.id() == TypeId::Interval)) {
    return CastContext::Implicit;
  }
  if (to.id() == TypeId::Time && (is_timestamp(from) || from.id() == TypeId::Interval)) {
    return CastContext::Assignment;
  }
  if (is_between([](const Type& type) { return type.is_integer(); }, TypeId::Boolean) ||
      is_between([](const Type& type) { return type.id() == TypeId::Uuid; }, TypeId::Binary)) {
    return CastContext::Explicit;
  }
  return std::nullopt;
}

Type common_numeric_type(const Type& left, const Type& right) {
  if (left.is_float() && right.is_float()) {
    return std::max(left.id(), right.id());
  }
  if (left.is_float() || right.is_float()) {
    const Type& floating = left.is_float() ? left : right;
    const Type& exact = left.is_float() ? right : left;
    return exact.is_integer() && float_holds(floating, exact) ? floating : TypeId::Float64;
  }
  if (left.is_integer() && right.is_integer()) {
    for (const TypeId id : {left.id(), right.id(), TypeId::Int16, TypeId::Int32, TypeId::Int64}) {
      if (exact_range_fits(left, id) && exact_range_fits(right, id)) {
        return id;
      }
    }
  }
  // Rounding would make unequal values equal, so a value that needs more than 38 digits raises.
  return capped_decimal(std::max(whole_digits(left), whole_digits(right)),
                        std::max(left.scale(), right.scale()));
}

std::optional<Type> common_nested_type(const Type& left, const Type& right) {
  const std::vector<size_t> sources = source_fields(right, left);
  std::vector<Field> fields;
  for (const Field& field : left.fields()) {
    const std::optional<Type> type =
        common_type(field.type, right.fields()[sources[fields.size()]].type);
    if (!type) {
      return std::nullopt;
    }
    fields.push_back({field.name, *type});
  }
  if (left.id() == TypeId::Struct) {
    return Type::structure(std::move(fields));
  }
  const Type& element = fields[0].type;
  if (left.id() == TypeId::Map) {
    return Type::map(element.fields()[0].type, element.fields()[1].type);
  }
  const bool fixed = left.id() == TypeId::FixedList && !checks_width(right, left);
  return fixed ? Type::fixed_list(element, left.width()) : Type::list(element);
}

bool numeric_cast_can_fail(const Type& from, const Type& to) {
  if (!to.is_float()) {
    return from.is_float() || !exact_range_fits(from, to);
  }
  return from.is_float() ? from.id() > to.id()
                         : to.id() == TypeId::Float16 && whole_digits(from) > 4;
}

}  // namespace

std::vector<size_t> source_fields(const Type& from, const Type& to) {
  std::vector<size_t> by_position;
  std::vector<size_t> by_name;
  for (const Field& field : to.fields()) {
    by_position.push_back(by_position.size());
    for (size_t i = 0; i < from.fields().size(); ++i) {
      if (same_name(from.fields()[i].name, field.name)) {
        by_name.push_back(i);
        break;
      }
    }
  }
  return std::ranges::is_permutation(by_name, by_position) ? by_name : by_position;
}

bool can_cast(const Type& from, const Type& to, CastContext context) {
  if (from == to || from.id() == TypeId::Null || from.id() == TypeId::Unknown) {
    return true;
  }
  if (to.id() == TypeId::Text) {
    return context >= CastContext::Assignment;
  }
  if (from.id() == TypeId::Text) {
    return context == CastContext::Explicit;
  }
  if (are_lists_or_maps(from, to) || are_matching_structs(from, to)) {
    return (context >= CastContext::Assignment || !checks_width(from, to)) &&
           all_children(from, to, [context](const Type& a, const Type& b) {
             return can_cast(a, b, context);
           });
  }
  const std::optional<CastContext> least = scalar_cast_context(from, to);
  return least && context >= *least;
}

std::optional<Type> common_type(const Type& left, const Type& right) {
  if (left.id() <= TypeId::Unknown || right.id() <= TypeId::Unknown) {
    const Type& other = left.id() < right.id() ? right : left;
    return other.id() == TypeId::Unknown ? TypeId::Text : other;
  }
  if (left == right) {
    return left;
  }
  if (left.is_numeric() && right.is_numeric()) {
    return common_numeric_type(left, right);
  }
  if ((has_date(left) && has_date(right)) ||
      (left.id() == TypeId::Time && right.id() == TypeId::Time)) {
    return Type::temporal(std::max(left.id(), right.id()), std::max(left.unit(), right.unit()));
  }
  if (are_lists_or_maps(left, right) || are_matching_structs(left, right)) {
    return common_nested_type(left, right);
  }
  return std::nullopt;
}

bool cast_can_fail(const Type& from, const Type& to) {
  if (from == to || from.id() == TypeId::Null || to.id() == TypeId::Text) {
    return false;
  }
  if (from.physical() == PhysicalType::String) {
    return true;
  }
  if (from.is_nested()) {
    return checks_width(from, to) || can_merge_keys(from, to) ||
           !all_children(from, to,
                         [](const Type& a, const Type& b) { return !cast_can_fail(a, b); });
  }
  if (from.is_numeric() && to.is_numeric()) {
    return numeric_cast_can_fail(from, to);
  }
  // Nanoseconds reach only from 1677 to 2262.
  return is_timestamp(to) && to.unit() == TimeUnit::Nanosecond && from.unit() != to.unit();
}

bool cast_is_lossless(const Type& from, const Type& to) {
  if (from == to || from.id() == TypeId::Null) {
    return true;
  }
  if (!can_cast(from, to, CastContext::Implicit) || cast_can_fail(from, to)) {
    return false;
  }
  if (from.is_nested()) {
    return std::ranges::is_sorted(source_fields(from, to)) &&
           all_children(from, to, cast_is_lossless);
  }
  if (is_exact_numeric(from)) {
    return to.is_float() ? float_holds(to, from) : to.scale() >= from.scale();
  }
  // A change of zone is not: local time skips and repeats.
  return to.id() != TypeId::TimestampTz &&
         (to.id() == TypeId::Interval || from.unit() <= to.unit());
}

}  // namespace trawl
