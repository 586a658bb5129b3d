// SQL types, and the few physical types that hold them.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/numeric.h"

namespace trawl {

// Many SQL types share a physical type, so that kernels are compiled for these ten alone.
enum class PhysicalType : uint8_t {
  Bool,      // uint8_t, 0 or 1
  Int32,     // int32_t
  Int64,     // int64_t
  Int128,    // Int128
  Float,     // float
  Double,    // double
  Interval,  // Interval
  String,    // StringView
  List,      // ListEntry, and one child vector
  Struct,    // no values, and a child vector per field
};

enum class TypeId : uint8_t {
  Null,         // Bool. The type of a bare NULL; it has no other value.
  Unknown,      // String. A quoted literal that takes its type from its use. Binding removes it.
  Boolean,      // Bool
  Int8,         // Int32
  Int16,        // Int32
  Int32,        // Int32
  Int64,        // Int64
  UInt8,        // Int32
  UInt16,       // Int32
  UInt32,       // Int64
  UInt64,       // Int128
  Float16,      // Float, holding only values that 16 bits can
  Float32,      // Float
  Float64,      // Double
  Decimal,      // Int64 up to 18 digits, else Int128: the value times 10^scale
  Text,         // String, UTF-8
  Binary,       // String
  Uuid,         // Int128: the bytes as a big-endian number, with the top bit flipped to keep order
  Date,         // Int32: days since 1970-01-01
  Time,         // Int64: ticks since midnight
  Timestamp,    // Int64: ticks since 1970-01-01 00:00
  TimestampTz,  // Int64: ticks since 1970-01-01 00:00 UTC
  Interval,     // Interval
  List,         // List
  FixedList,    // List, where each row that is not NULL has width() elements
  Struct,       // Struct
  Map,          // List of STRUCT(key, value)
};

// The length of a tick.
enum class TimeUnit : uint8_t { Microsecond, Nanosecond };

struct Field;

class Type {
 public:
  static constexpr int max_precision = 38;
  static constexpr int max_int64_precision = 18;

  Type() = default;
  // For a type with no parameters, or a temporal one in microseconds.
  Type(TypeId id);  // NOLINT(google-explicit-constructor)
  // Throws unless 1 <= precision <= 38 and 0 <= scale <= precision.
  static Type decimal(int precision, int scale);
  static Type temporal(TypeId id, TimeUnit unit);
  static Type list(Type element);
  static Type fixed_list(Type element, uint32_t width);
  static Type structure(std::vector<Field> fields);
  static Type map(Type key, Type value);

  TypeId id() const { return id_; }
  PhysicalType physical() const { return physical_; }
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  TimeUnit unit() const { return unit_; }
  int64_t ticks_per_second() const {
    return unit_ == TimeUnit::Microsecond ? 1'000'000 : 1'000'000'000;
  }
  uint32_t width() const { return width_; }
  // Of a list, a fixed-size list or a map.
  const Type& element() const;
  // The fields of a struct, or the one element field of a list.
  std::span<const Field> fields() const;

  bool is_integer() const { return id_ >= TypeId::Int8 && id_ <= TypeId::UInt64; }
  bool is_float() const { return id_ >= TypeId::Float16 && id_ <= TypeId::Float64; }
  bool is_numeric() const { return id_ >= TypeId::Int8 && id_ <= TypeId::Decimal; }
  bool is_list() const { return id_ == TypeId::List || id_ == TypeId::FixedList; }
  bool is_nested() const { return id_ >= TypeId::List; }

  // The least and greatest stored value of an integer or a decimal type.
  std::pair<Int128, Int128> range() const;

  // As SQL spells it: INTEGER, DECIMAL(15,2), REAL[384].
  std::string to_string() const;

  bool operator==(const Type& other) const;

 private:
  static Type nested(TypeId id, std::vector<Field> fields);

  TypeId id_ = TypeId::Null;
  PhysicalType physical_ = PhysicalType::Bool;
  uint8_t precision_ = 0;
  uint8_t scale_ = 0;
  TimeUnit unit_ = TimeUnit::Microsecond;
  uint32_t width_ = 0;
  std::shared_ptr<const std::vector<Field>> fields_;
};

// Key and value pairs that Arrow and Parquet attach to schemas. They pass through unread.
using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Field {
  std::string name;
  Type type;
  // False is a promise that the planner relies on. Type equality ignores this and the metadata.
  bool nullable = true;
  Metadata metadata;
};

struct Schema {
  std::vector<Field> fields;
  Metadata metadata;
};

// The bytes of one value in a flat vector. A struct has none.
size_t value_size(PhysicalType type);

}  // namespace trawl
