// round, trunc, floor and ceil. Integers and decimals give decimals, and floats give doubles.

#include <array>
#include <charconv>
#include <cmath>

#include "function/decimal.h"
#include "function/library.h"
#include "function/number_text.h"

namespace trawl {
namespace {

enum class Rounding : uint8_t { Nearest, TowardsZero, Down, Up };

template <class T>
T divide(T value, T unit, Rounding rounding) {
  switch (rounding) {
    case Rounding::Nearest:
      return divide_rounding(value, unit);
    case Rounding::TowardsZero:
      return value / unit;
    case Rounding::Down:
      return floor_divide(value, unit);
    case Rounding::Up:
      return -floor_divide(-value, unit);
  }
  unreachable();
}

// The value in units of its last kept digit.
Int128 drop_digits(Int128 value, int64_t count, Rounding rounding) {
  if (count > Type::max_precision) {
    return 0;
  }
  if (count <= Type::max_int64_precision && value > INT64_MIN && value <= INT64_MAX) {
    return divide(static_cast<int64_t>(value), static_cast<int64_t>(powers_of_ten[count]),
                  rounding);
  }
  return divide(value, powers_of_ten[count], rounding);
}

// Makes a second argument of zero for a call that has none.
Kernel with_default_digits(Kernel kernel) {
  return [kernel = std::move(kernel), zero = Vector::constant(Value::bigint(0), 1)](
             Vectors arguments, size_t size) {
    return kernel(std::array{arguments[0], zero.slice(0, size)}, size);
  };
}

template <class From, class To>
Kernel decimal_kernel(const ResolvedCall& call, Rounding rounding) {
  const int scale = call.arguments[0].type.scale();
  return row_kernel(call.result, [scale, rounding, type = call.result](From value, int64_t digits) {
    const int64_t kept = std::clamp<int64_t>(digits, -Type::max_precision - 1, scale);
    const Int128 units = drop_digits(value, scale - kept, rounding);
    const int64_t zeros = type.scale() - kept;
    if (units == 0) {
      return To{0};
    }
    if (zeros > type.precision() ||
        std::max(units, -units) >= powers_of_ten[type.precision() - zeros]) {
      throw_out_of_range(type);
    }
    return static_cast<To>(units * powers_of_ten[zeros]);
  });
}

// Rounds the number as it is written, so that 2.675 gives 2.68 although it is a little less.
double round_written(double value, int64_t digits, Rounding rounding) {
  if (!std::isfinite(value)) {
    return value;
  }
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  TextScanner scanner(text);
  constexpr int places = 17;
  const Int128 mantissa =
      parse_decimal(scanner.take_while([](char c) { return c != 'e'; }), places).value;
  const auto exponent = static_cast<int64_t>(parse_integer(scanner.rest().substr(1)).value);
  digits = std::clamp<int64_t>(digits, -400, 400);
  const int64_t dropped = places - exponent - digits;
  if (dropped <= 0) {
    return value;
  }
  const Int128 units = drop_digits(mantissa, dropped, rounding);
  std::string rounded;
  append_decimal(rounded, units);
  append_decimal(rounded += 'e', -digits);
  const Converted<double> result = parse_double(rounded);
  if (result.fault) {
    throw_out_of_range(TypeId::Float64);
  }
  return result.value;
}

double round_double(double value, int64_t digits, Rounding rounding) {
  if (digits >= 0 && digits <= 15) {
    const auto unit = static_cast<double>(static_cast<int64_t>(powers_of_ten[digits]));
    const double scaled = value * unit;
    const double boundary =
        rounding == Rounding::Nearest ? std::floor(scaled) + 0.5 : std::rint(scaled);
    if (std::abs(scaled - boundary) > std::abs(scaled) * 1e-15) {
      // Adding zero turns -0.0 into 0.0.
      return ((rounding == Rounding::Nearest ? std::rint(scaled) : std::trunc(scaled)) / unit) +
             0.0;
    }
  }
  return round_written(value, digits, rounding);
}

Kernel whole_double_kernel(Rounding rounding) {
  switch (rounding) {
    case Rounding::Nearest:
      return row_kernel(TypeId::Float64, [](double x) { return std::rint(x); });
    case Rounding::TowardsZero:
      return row_kernel(TypeId::Float64, [](double x) { return std::trunc(x); });
    case Rounding::Down:
      return row_kernel(TypeId::Float64, [](double x) { return std::floor(x); });
    case Rounding::Up:
      return row_kernel(TypeId::Float64, [](double x) { return std::ceil(x); });
  }
  unreachable();
}

Kernel make_kernel(const ResolvedCall& call, Rounding rounding) {
  const bool has_digits = call.arguments.size() == 2;
  if (call.result.is_float()) {
    return has_digits ? row_kernel(call.result,
                                   [rounding](double value, int64_t digits) {
                                     return round_double(value, digits, rounding);
                                   })
                      : whole_double_kernel(rounding);
  }
  const auto from = [&]<class From>(From) {
    return call.result.physical() == PhysicalType::Int64
               ? decimal_kernel<From, int64_t>(call, rounding)
               : decimal_kernel<From, Int128>(call, rounding);
  };
  const Kernel kernel =
      call.arguments[0].type.physical() == PhysicalType::Int64 ? from(int64_t{}) : from(Int128{});
  return has_digits ? kernel : with_default_digits(kernel);
}

std::optional<Signature> resolve(Arguments arguments, Rounding rounding) {
  const size_t optional = rounding <= Rounding::TowardsZero ? 1 : 0;
  std::vector<Type> parameters = {TypeId::Float64, TypeId::Int64};
  parameters.resize(1 + optional);
  std::optional<Signature> signature =
      fixed_signature(parameters, TypeId::Float64, optional)(arguments);
  if (!signature || !is_exact_numeric(arguments[0].type)) {
    return signature;
  }
  const Type& type = arguments[0].type;
  Int128 scale = arguments.size() == 1 ? 0 : type.scale();
  if (const Value* digits = literal_argument({arguments, type}, 1);
      digits != nullptr && digits->type().is_integer()) {
    scale = std::clamp<Int128>(digits->as_integer(), 0, Type::max_precision - whole_digits(type));
  }
  signature->arguments[0] = capped_decimal(whole_digits(type), type.scale());
  signature->result = capped_decimal(whole_digits(type) + 1, static_cast<int>(scale));
  return signature;
}

bool can_overflow(const ResolvedCall& call) {
  if (!call.result.is_float()) {
    return whole_digits(call.result) <= whole_digits(call.arguments[0].type);
  }
  const Value* digits = literal_argument(call, 1);
  return call.arguments.size() == 2 && (digits == nullptr || digits->as_integer() < 0);
}

Definition rounded(Rounding rounding) {
  return {[rounding](Arguments arguments) { return resolve(arguments, rounding); },
          [rounding](const ResolvedCall& call, const QueryContext&) {
            return make_kernel(call, rounding);
          },
          can_overflow};
}

}  // namespace

void add_rounding(Library& library) {
  library.add({"round", "round(number [, digits])",
               "Rounds to that many digits after the point. Halves go away from zero, except "
               "that `round(double)` takes them to the even number."},
              rounded(Rounding::Nearest));
  library.add({"trunc", "trunc(number [, digits])", "Rounds towards zero."},
              rounded(Rounding::TowardsZero));
  library.add({"floor", "floor(number)", "Rounds down."}, rounded(Rounding::Down));
  library.add({"ceil ceiling", "ceil(number)", "Rounds up."}, rounded(Rounding::Up));
}

}  // namespace trawl
