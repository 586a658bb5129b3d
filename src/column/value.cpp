#include "column/value.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace trawl {

Value::Value() = default;
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(Type type, Data data) : type_(std::move(type)), data_(std::move(data)) {}

Value Value::null(Type type) {
  return {std::move(type), std::monostate{}};
}

Value Value::boolean(bool value) {
  return integer(TypeId::Boolean, value ? 1 : 0);
}

Value Value::integer(Type type, Int128 stored) {
  return {std::move(type), stored};
}

Value Value::floating(Type type, double value) {
  const bool narrow = type.physical() == PhysicalType::Float;
  return {std::move(type), narrow ? double{static_cast<float>(value)} : value};
}

Value Value::string(Type type, std::string bytes) {
  return {std::move(type), std::move(bytes)};
}

Value Value::interval(Interval value) {
  return {TypeId::Interval, value};
}

Value Value::nested(Type type, std::vector<Value> children) {
  return {std::move(type), std::move(children)};
}

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_ || data_.index() != other.data_.index()) {
    return false;
  }
  if (const auto* number = std::get_if<double>(&data_)) {
    return std::bit_cast<uint64_t>(*number) == std::bit_cast<uint64_t>(other.as_double());
  }
  if (const auto* mine = std::get_if<Interval>(&data_)) {
    const Interval theirs = other.as_interval();
    return mine->months == theirs.months && mine->days == theirs.days && *mine == theirs;
  }
  return data_ == other.data_;
}

int compare_values(const Value& left, const Value& right) {
  if (left.is_null() || right.is_null()) {
    return int{left.is_null()} - int{right.is_null()};
  }
  if (!left.type().is_nested()) {
    return visit_scalar_type(left.type().physical(), [&]<class T>() {
      const T a = left.as<T>();
      const T b = right.as<T>();
      return int{sql_less(b, a)} - int{sql_less(a, b)};
    });
  }
  const auto a = left.children();
  const auto b = right.children();
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (const int order = compare_values(a[i], b[i]); order != 0) {
      return order;
    }
  }
  return int{a.size() > b.size()} - int{a.size() < b.size()};
}

}  // namespace trawl
