// Values for a statement's `$1` or `?` placeholders. They are bound by type and never parsed as
// SQL.
//
//   connection.execute("SELECT * FROM t WHERE id = $1 AND name = $2", {42, "it's"});

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace trawl {

struct Parameter;

namespace parameter {

struct Blob {
  std::string bytes;
};

// A DECIMAL with the precision and scale of its digits, such as "-12.50" or "1E+3".
struct Decimal {
  std::string digits;
};

struct Date {
  int32_t days_since_1970;
};

struct Time {
  int64_t microseconds_since_midnight;
};

struct Timestamp {
  enum class Unit { Microsecond, Nanosecond };
  enum class Zone { None, Utc };  // TIMESTAMP, or TIMESTAMP WITH TIME ZONE

  int64_t since_1970;
  Unit unit = Unit::Microsecond;
  Zone zone = Zone::None;
};

struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t microseconds = 0;
};

struct Uuid {
  std::array<uint8_t, 16> bytes;  // in the order in which they are written
};

// An embedding: a FLOAT[n].
using FloatVector = std::vector<float>;

// A DOUBLE[], which binds much faster than a List of the same numbers.
struct DoubleList {
  std::vector<double> elements;
};

// A list of the elements' common type.
struct List {
  std::vector<Parameter> elements;
};

// NULL is the default. A string is UTF-8; like a quoted literal, it takes the type that its place
// in the statement asks for, so "2024-05-01" can be compared with a date.
using Variant =
    std::variant<std::nullptr_t, bool, int32_t, int64_t, uint64_t, float, double, std::string, Blob,
                 Decimal, Date, Time, Timestamp, Interval, Uuid, FloatVector, List, DoubleList>;

}  // namespace parameter

struct Parameter : parameter::Variant {
  using parameter::Variant::Variant;
};

using Parameters = std::vector<Parameter>;

}  // namespace trawl
