// Reading scalars from their text forms.

#include "function/binary_text.h"
#include "function/cast/conversions.h"
#include "function/datetime_text.h"
#include "function/decimal.h"
#include "function/interval.h"
#include "function/number_text.h"

namespace trawl {
namespace {

Converted<bool> parse_boolean(std::string_view text) {
  text = trim_spaces(text);
  const auto abbreviates = [text](std::string_view word, size_t least = 1) {
    return text.size() >= least && equal_ignoring_case(text, word.substr(0, text.size()));
  };
  if (abbreviates("true") || abbreviates("yes") || abbreviates("on", 2) || text == "1") {
    return true;
  }
  if (abbreviates("false") || abbreviates("no") || abbreviates("off", 2) || text == "0") {
    return false;
  }
  return Fault::Malformed;
}

Converted<float> parse_half(std::string_view text) {
  const Converted<double> parsed = parse_double(text);
  return parsed.fault ? *parsed.fault : narrow_float(parsed.value, TypeId::Float16);
}

template <class T>
Kernel exact_number_kernel(const Conversion& conversion) {
  const Type& to = conversion.to;
  return converting_kernel<std::string_view>(
      conversion, [to, range = to.range()](std::string_view text) {
        return narrow_within<T>(
            to.is_integer() ? parse_integer(text) : parse_decimal(text, to.scale()), range);
      });
}

template <class T>
Kernel datetime_kernel(const Conversion& conversion, const QueryContext& context) {
  const WallClock clock(conversion.to, context);
  return converting_kernel<std::string_view>(conversion, [clock](std::string_view text) {
    const Converted<int64_t> parsed = parse_datetime(text, clock);
    return parsed.fault ? *parsed.fault : Converted(static_cast<T>(parsed.value));
  });
}

}  // namespace

Kernel make_cast_from_text(const Conversion& conversion, const QueryContext& context) {
  const auto parsing = [&](auto parse) {
    return converting_kernel<std::string_view>(conversion, parse);
  };
  switch (conversion.to.id()) {
    case TypeId::Boolean:
      return parsing(parse_boolean);
    case TypeId::Int8:
    case TypeId::Int16:
    case TypeId::Int32:
    case TypeId::Int64:
    case TypeId::UInt8:
    case TypeId::UInt16:
    case TypeId::UInt32:
    case TypeId::UInt64:
    case TypeId::Decimal:
      return visit_integer_type(conversion.to,
                                [&]<class T>() { return exact_number_kernel<T>(conversion); });
    case TypeId::Float16:
      return parsing(parse_half);
    case TypeId::Float32:
      return parsing(parse_float);
    case TypeId::Float64:
      return parsing(parse_double);
    case TypeId::Binary:
      return parsing(parse_binary);
    case TypeId::Uuid:
      return parsing(parse_uuid);
    case TypeId::Date:
      return datetime_kernel<int32_t>(conversion, context);
    case TypeId::Time:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return datetime_kernel<int64_t>(conversion, context);
    case TypeId::Interval:
      return parsing(parse_interval);
    case TypeId::Null:
      // The element type of an empty list.
      return converting_kernel<std::string_view>(
          conversion, [](std::string_view) { return Converted<bool>(Fault::Malformed); });
    case TypeId::Unknown:
    case TypeId::Text:
    case TypeId::List:
    case TypeId::FixedList:
    case TypeId::Struct:
    case TypeId::Map:
      break;
  }
  internal_error("the type is not parsed as a scalar");
}

}  // namespace trawl
