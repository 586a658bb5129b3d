#include "engine/parameters.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/overloaded.h"
#include "base/utf8.h"
#include "function/cast.h"

namespace trawl {
namespace {

constexpr size_t max_list_depth = 100;

Value text_value(const std::string& text) {
  if (!is_valid_utf8(text)) {
    throw error(sqlstate::invalid_encoding, "the text is not valid UTF-8");
  }
  return Value::text(text);
}

// Finds the narrowest type that holds the digits, and leaves it to the cast to check them.
Value decimal_value(const std::string& text) {
  const size_t mantissa_end = std::min(text.find_first_of("eE"), text.size());
  int16_t exponent = 0;
  if (mantissa_end < text.size()) {
    const size_t start = mantissa_end + (text[mantissa_end + 1] == '+' ? 2 : 1);
    std::from_chars(text.data() + start, text.data() + text.size(), exponent);
  }
  const std::string_view mantissa(text.data(), mantissa_end);
  const auto digits_from = [&](size_t position) -> int64_t {
    return std::ranges::count_if(mantissa.substr(std::min(position, mantissa.size())),
                                 [](char c) { return c >= '0' && c <= '9'; });
  };
  const int64_t written_scale = digits_from(mantissa.find('.')) - exponent;
  const int64_t scale = std::max<int64_t>(written_scale, 0);
  const int64_t significant = digits_from(mantissa.find_first_of("123456789"));
  const int64_t precision = std::max({significant + scale - written_scale, scale, int64_t{1}});
  if (precision > Type::max_precision) {
    throw error(sqlstate::numeric_out_of_range, "{} has more than {} digits", text,
                Type::max_precision);
  }
  return cast_value(text_value(text),
                    Type::decimal(static_cast<int>(precision), static_cast<int>(scale)), {});
}

Value time_value(parameter::Time time) {
  if (time.microseconds_since_midnight < 0 || time.microseconds_since_midnight > 86'400'000'000) {
    throw error(sqlstate::datetime_overflow, "time out of range");
  }
  return Value::integer(TypeId::Time, time.microseconds_since_midnight);
}

Value timestamp_value(parameter::Timestamp timestamp) {
  using parameter::Timestamp;
  const TypeId id =
      timestamp.zone == Timestamp::Zone::Utc ? TypeId::TimestampTz : TypeId::Timestamp;
  const TimeUnit unit =
      timestamp.unit == Timestamp::Unit::Nanosecond ? TimeUnit::Nanosecond : TimeUnit::Microsecond;
  return Value::integer(Type::temporal(id, unit), timestamp.since_1970);
}

Value interval_value(parameter::Interval interval) {
  int64_t nanoseconds = 0;
  if (__builtin_mul_overflow(interval.microseconds, 1000, &nanoseconds)) {
    throw error(sqlstate::datetime_overflow, "interval out of range");
  }
  return Value::interval({interval.months, interval.days, nanoseconds});
}

Value uuid_value(const parameter::Uuid& uuid) {
  UInt128 number = 0;
  for (const uint8_t byte : uuid.bytes) {
    number = (number << 8U) | byte;
  }
  return Value::integer(TypeId::Uuid, static_cast<Int128>(number ^ (UInt128{1} << 127U)));
}

Value vector_value(const parameter::FloatVector& floats) {
  const Type element = TypeId::Float32;
  return Value::floats<float>(
      floats.empty() ? Type::list(element) : Type::fixed_list(element, floats.size()), floats);
}

Value to_value(const Parameter& given, size_t depth);

Value list_value(const std::vector<Parameter>& list, size_t depth) {
  if (depth == max_list_depth) {
    throw error(sqlstate::limit_exceeded, "lists are nested too deeply");
  }
  std::vector<Value> elements;
  elements.reserve(list.size());
  Type type = TypeId::Null;
  for (const Parameter& element : list) {
    const Type& next = elements.emplace_back(to_value(element, depth + 1)).type();
    const std::optional<Type> common = next == type ? type : common_type(type, next);
    if (!common) {
      throw error(sqlstate::datatype_mismatch, "a list cannot hold both {} and {}",
                  type.to_string(), next.to_string());
    }
    type = *common;
  }
  const QueryContext context;
  for (Value& element : elements) {
    if (element.type() != type) {
      element = cast_value(element, type, context);
    }
  }
  return Value::nested(Type::list(type), std::move(elements));
}

Value to_value(const Parameter& given, size_t depth) {
  return std::visit(
      Overloaded{
          [](std::nullptr_t) { return Value(); },
          [](bool value) { return Value::boolean(value); },
          [](int32_t value) { return Value::integer(TypeId::Int32, value); },
          [](int64_t value) { return Value::integer(TypeId::Int64, value); },
          [](uint64_t value) { return Value::integer(TypeId::UInt64, value); },
          [](float value) { return Value::floating(TypeId::Float32, value); },
          [](double value) { return Value::floating(TypeId::Float64, value); },
          [](const std::string& text) { return text_value(text); },
          [](const parameter::Blob& blob) { return Value::string(TypeId::Binary, blob.bytes); },
          [](const parameter::Decimal& decimal) { return decimal_value(decimal.digits); },
          [](parameter::Date date) { return Value::integer(TypeId::Date, date.days_since_1970); },
          [](parameter::Time time) { return time_value(time); },
          [](parameter::Timestamp timestamp) { return timestamp_value(timestamp); },
          [](parameter::Interval interval) { return interval_value(interval); },
          [](const parameter::Uuid& uuid) { return uuid_value(uuid); },
          [](const parameter::FloatVector& floats) { return vector_value(floats); },
          [](const parameter::DoubleList& list) {
            return Value::floats<double>(Type::list(TypeId::Float64), list.elements);
          },
          [&](const parameter::List& list) { return list_value(list.elements, depth); },
      },
      static_cast<const parameter::Variant&>(given));
}

}  // namespace

std::vector<Value> to_values(const Parameters& parameters) {
  std::vector<Value> values;
  values.reserve(parameters.size());
  try {
    for (const Parameter& given : parameters) {
      values.push_back(to_value(given, 0));
    }
  } catch (const Error& cause) {
    throw error({cause.sqlstate()}, "parameter ${}: {}", values.size() + 1, cause.message());
  }
  return values;
}

}  // namespace trawl
