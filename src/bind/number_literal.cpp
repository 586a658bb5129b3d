#include "bind/number_literal.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "function/cast.h"

namespace trawl::binding {
namespace {

// digits * 10^exponent
struct Number {
  bool negative = false;
  std::string digits;  // without leading zeros
  int64_t exponent = 0;
  bool is_integer = true;
};

std::optional<Number> split(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  Number number{.negative = text.starts_with('-')};
  text.remove_prefix(number.negative || text.starts_with('+') ? 1 : 0);
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  if (mantissa.empty() || mantissa == ".") {
    return std::nullopt;
  }
  for (const char c : mantissa) {
    if (c == '.' && number.is_integer) {
      number.is_integer = false;
      continue;
    }
    if (c < '0' || c > '9') {
      return std::nullopt;
    }
    number.exponent -= number.is_integer ? 0 : 1;
    if (c != '0' || !number.digits.empty()) {
      number.digits += c;
    }
  }
  if (mantissa.size() < text.size()) {
    text.remove_prefix(mantissa.size() + 1);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    int32_t exponent = 0;
    const auto read = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (read.ec != std::errc() || read.ptr != text.data() + text.size()) {
      return std::nullopt;
    }
    number.exponent += exponent;
    number.is_integer = false;
  }
  return number;
}

}  // namespace

std::optional<Value> read_number(std::string_view text, const QueryContext& context) {
  const std::optional<Number> number = split(text);
  if (!number) {
    return std::nullopt;
  }
  const int64_t scale = std::max<int64_t>(-number->exponent, 0);
  const int64_t zeros = std::max<int64_t>(number->exponent, 0);
  const int64_t precision = std::max<int64_t>({std::ssize(number->digits) + zeros, scale, 1});
  if (precision > Type::max_precision) {
    return cast_value(Value::text(std::string(text)), TypeId::Float64, context);
  }
  Int128 stored = 0;
  for (const char digit : number->digits) {
    stored = (stored * 10) + (digit - '0');
  }
  stored *= number->negative ? -powers_of_ten[zeros] : powers_of_ten[zeros];
  if (number->is_integer && stored == static_cast<int64_t>(stored)) {
    return Value::integer(stored == static_cast<int32_t>(stored) ? TypeId::Int32 : TypeId::Int64,
                          stored);
  }
  return Value::integer(Type::decimal(static_cast<int>(precision), static_cast<int>(scale)),
                        stored);
}

}  // namespace trawl::binding
