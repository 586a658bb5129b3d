#include "bind/number_literal.h"

#include <charconv>
#include <string>

#include "function/cast.h"
#include "function/number_text.h"

namespace trawl::binding {

std::optional<Value> read_number(std::string_view text, const QueryContext& context) {
  int32_t small = 0;
  const char* end = text.data() + text.size();
  if (const auto read = std::from_chars(text.data(), end, small);
      read.ec == std::errc() && read.ptr == end) {
    return Value::integer(TypeId::Int32, small);
  }
  const std::optional<DecimalDigits> digits = count_digits(text);
  if (!digits) {
    return std::nullopt;
  }
  const Value written = Value::text(std::string(text));
  if (digits->whole + digits->scale > Type::max_precision) {
    return cast_value(written, TypeId::Float64, context);
  }
  Value number = cast_value(written, decimal_type_of(text), context);
  const Int128 stored = number.as_integer();
  if (text.find_first_of(".eE") != std::string_view::npos ||
      stored != static_cast<int64_t>(stored)) {
    return number;
  }
  return Value::integer(stored == static_cast<int32_t>(stored) ? TypeId::Int32 : TypeId::Int64,
                        stored);
}

}  // namespace trawl::binding
