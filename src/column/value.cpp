#include "column/value.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

namespace trawl {
namespace {

template <class T>
Value pack(Type type, std::span<const Value> children) {
  std::vector<T> elements(children.size());
  std::ranges::transform(children, elements.begin(), &Value::as<T>);
  return Value::floats(std::move(type), std::move(elements));
}

}  // namespace

struct Value::Floats {
  std::span<const std::byte> bytes() const {
    return std::visit([](const auto& all) { return std::as_bytes(std::span(all)); }, elements);
  }

  std::variant<std::vector<float>, std::vector<double>> elements;
  mutable std::once_flag unpacking;
  mutable std::vector<Value> unpacked;
};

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
  if (type.is_list() && type.element().is_float() &&
      std::ranges::none_of(children, &Value::is_null)) {
    const bool is_narrow = type.element().physical() == PhysicalType::Float;
    return (is_narrow ? pack<float> : pack<double>)(std::move(type), children);
  }
  return {std::move(type), std::move(children)};
}

template <class T>
Value Value::floats(Type type, std::vector<T> elements) {
  auto packed = std::make_shared<Floats>();
  packed->elements = std::move(elements);
  return {std::move(type), std::shared_ptr<const Floats>(std::move(packed))};
}

template <class T>
std::optional<std::span<const T>> Value::as_floats() const {
  const auto* packed = std::get_if<std::shared_ptr<const Floats>>(&data_);
  const auto* elements =
      packed != nullptr ? std::get_if<std::vector<T>>(&(*packed)->elements) : nullptr;
  return elements != nullptr ? std::optional(std::span(*elements)) : std::nullopt;
}

template Value Value::floats(Type, std::vector<float>);
template Value Value::floats(Type, std::vector<double>);
template std::optional<std::span<const float>> Value::as_floats() const;
template std::optional<std::span<const double>> Value::as_floats() const;

std::span<const Value> Value::children() const {
  if (const auto* parts = std::get_if<std::vector<Value>>(&data_)) {
    return *parts;
  }
  const Floats& packed = *std::get<std::shared_ptr<const Floats>>(data_);
  const auto unpack = [&](const auto& elements) {
    packed.unpacked.reserve(elements.size());
    for (const double element : elements) {
      packed.unpacked.push_back(floating(type_.element(), element));
    }
  };
  std::call_once(packed.unpacking, [&] { std::visit(unpack, packed.elements); });
  return packed.unpacked;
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
  if (const auto* packed = std::get_if<std::shared_ptr<const Floats>>(&data_)) {
    const auto mine = (*packed)->bytes();
    const auto theirs = std::get<std::shared_ptr<const Floats>>(other.data_)->bytes();
    return mine.size() == theirs.size() &&
           (mine.data() == theirs.data() || mine.empty() ||
            std::memcmp(mine.data(), theirs.data(), mine.size()) == 0);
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
