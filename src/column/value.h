#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "column/physical.h"
#include "column/type.h"

namespace trawl {

// One value of any type, for literals, parameters and statistics. Too slow for per-row work.
class Value {
 public:
  // An untyped NULL.
  Value();
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value null(Type type);
  static Value boolean(bool value);
  // For every type whose physical type is Bool or an integer; `stored` is as TypeId describes.
  static Value integer(Type type, Int128 stored);
  static Value bigint(int64_t value) { return integer(TypeId::Int64, value); }
  static Value floating(Type type, double value);
  // For Text, Binary and Unknown.
  static Value string(Type type, std::string bytes);
  static Value text(std::string text) { return string(TypeId::Text, std::move(text)); }
  static Value interval(Interval value);
  // The elements of a list or a map, or the fields of a struct.
  static Value nested(Type type, std::vector<Value> children);
  // A list whose elements have the physical type T, which is float or double. However it was made,
  // a list of floats with no NULL is one shared array, so that a query vector is cheap to pass on.
  template <class T>
  static Value floats(Type type, std::vector<T> elements);

  const Type& type() const { return type_; }
  bool is_null() const { return data_.index() == 0; }
  bool as_bool() const { return as_integer() != 0; }
  Int128 as_integer() const { return std::get<Int128>(data_); }
  double as_double() const { return std::get<double>(data_); }
  const std::string& as_string() const { return std::get<std::string>(data_); }
  Interval as_interval() const { return std::get<Interval>(data_); }
  // For a list of floats, the first call makes a value of each element.
  std::span<const Value> children() const;
  // Empty unless this is a list of the physical type T, float or double, and no element is NULL.
  template <class T>
  std::optional<std::span<const T>> as_floats() const;

  // As the physical type T. A StringView lives as long as this value.
  template <class T>
  T as() const {
    if constexpr (std::is_same_v<T, StringView>) {
      return StringView(as_string());
    } else if constexpr (std::is_same_v<T, Interval>) {
      return as_interval();
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(as_double());
    } else {
      return static_cast<T>(as_integer());
    }
  }

  // Identity, not SQL's equality: the types are equal, NULL equals NULL, and 0.0 is not -0.0.
  bool operator==(const Value& other) const;

 private:
  struct Floats;
  using Data = std::variant<std::monostate, Int128, double, std::string, Interval,
                            std::vector<Value>, std::shared_ptr<const Floats>>;
  Value(Type type, Data data);

  Type type_;
  Data data_;
};

// Negative, zero or positive, in SQL's order with NULL last. The values are of one type.
int compare_values(const Value& left, const Value& right);

}  // namespace trawl
