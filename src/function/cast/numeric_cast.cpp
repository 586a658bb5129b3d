// Casts among integers, decimals, floating-point numbers and booleans.

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "function/cast/conversions.h"
#include "function/decimal.h"
#include "function/number_text.h"

namespace trawl {
namespace {

// For conversions that are safe on any value: the loop ignores NULLs, so that it vectorizes.
template <class From, class To, class Convert>
Kernel unchecked_kernel(const Type& to, Convert convert) {
  return [to, convert](Vectors arguments, size_t size) {
    Vector result = Vector::allocate(to, size);
    const From* __restrict input = arguments[0].values<From>();
    To* __restrict output = result.mutable_values<To>();
    const Convert local = convert;
    for (size_t row = 0; row < size; ++row) {
      output[row] = local(input[row]);
    }
    result.share_validity(arguments[0]);
    return result;
  };
}

Kernel relabeling_kernel(const Type& to) {
  return [to](Vectors arguments, size_t) { return arguments[0].relabel(to); };
}

template <class From, class To>
Kernel exact_to_exact(const Conversion& conversion) {
  const int shift = conversion.to.scale() - conversion.from.scale();
  const Int128 factor = powers_of_ten[std::abs(shift)];
  if (shift >= 0 && !cast_can_fail(conversion.from, conversion.to)) {
    if (shift == 0 && std::is_same_v<From, To>) {
      return relabeling_kernel(conversion.to);
    }
    if (shift == 0) {
      return unchecked_kernel<From, To>(conversion.to, [](From x) { return static_cast<To>(x); });
    }
    using Bits = std::make_unsigned_t<To>;
    return unchecked_kernel<From, To>(conversion.to, [factor = static_cast<Bits>(factor)](From x) {
      return static_cast<To>(static_cast<Bits>(x) * factor);
    });
  }
  const auto range = conversion.to.range();
  const std::pair before_scaling(range.first / factor, range.second / factor);
  return converting_kernel<From>(conversion, [=](Int128 value) -> Converted<To> {
    if (shift < 0) {
      return narrow_within<To>(divide_rounding(value, factor), range);
    }
    if (value < before_scaling.first || value > before_scaling.second) {
      return Fault::OutOfRange;
    }
    return static_cast<To>(value * factor);
  });
}

template <class From>
Kernel exact_to_float(const Conversion& conversion) {
  const int scale = conversion.from.scale();
  if (conversion.to.id() != TypeId::Float64) {
    return converting_kernel<From>(conversion, [scale, to = conversion.to.id()](From value) {
      return narrow_float(decimal_to_double(value, scale), to);
    });
  }
  if (scale == 0) {
    return unchecked_kernel<From, double>(conversion.to,
                                          [](From value) { return static_cast<double>(value); });
  }
  if (conversion.from.precision() <= std::numeric_limits<double>::digits10) {
    const auto unit = static_cast<double>(powers_of_ten[scale]);
    return unchecked_kernel<From, double>(
        conversion.to, [unit](From value) { return static_cast<double>(value) / unit; });
  }
  return row_kernel(conversion.to, [scale](From value) { return decimal_to_double(value, scale); });
}

template <class From>
Kernel cast_from_exact(const Conversion& conversion) {
  if (conversion.to.id() == TypeId::Boolean) {
    return unchecked_kernel<From, uint8_t>(conversion.to, [](From value) { return value != 0; });
  }
  if (conversion.to.is_float()) {
    return exact_to_float<From>(conversion);
  }
  return visit_integer_type(conversion.to,
                            [&]<class To>() { return exact_to_exact<From, To>(conversion); });
}

// Halves go to the even integer. A decimal gets only the digits that the float is sure of.
template <class From>
Converted<Int128> float_to_exact(From value, const Type& to) {
  if (!(std::abs(value) < 1e38)) {
    return Fault::OutOfRange;
  }
  if (to.is_integer()) {
    const From whole = std::rint(value);
    return std::abs(whole) < 1e18 ? static_cast<int64_t>(whole) : static_cast<Int128>(whole);
  }
  std::array<char, 32> text{};
  const auto written = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific,
                                     std::numeric_limits<From>::digits10 - 1);
  return parse_decimal({text.data(), written.ptr}, to.scale());
}

template <class From>
Kernel cast_from_float(const Conversion& conversion) {
  const Type& to = conversion.to;
  if (to.id() == TypeId::Float64) {
    return unchecked_kernel<From, double>(to, [](From value) { return value; });
  }
  if (to.is_float()) {
    return converting_kernel<From>(conversion,
                                   [to = to.id()](From value) { return narrow_float(value, to); });
  }
  return visit_integer_type(to, [&]<class To>() {
    return converting_kernel<From>(conversion, [to, range = to.range()](From value) {
      return narrow_within<To>(float_to_exact(value, to), range);
    });
  });
}

}  // namespace

Converted<float> narrow_float(double value, TypeId to) {
  auto narrowed = static_cast<float>(value);
  if (to == TypeId::Float16) {
    narrowed = half_to_float(float_to_half(narrowed));
  }
  if (std::isinf(narrowed) && !std::isinf(value)) {
    return Fault::OutOfRange;
  }
  return narrowed;
}

Kernel make_numeric_cast(const Conversion& conversion) {
  const Type& from = conversion.from;
  if (from.id() == TypeId::Boolean) {
    return visit_integer_type(conversion.to, [&]<class To>() {
      return unchecked_kernel<uint8_t, To>(conversion.to, [](uint8_t value) { return value; });
    });
  }
  if (from.id() == TypeId::Float16 && conversion.to.id() == TypeId::Float32) {
    return relabeling_kernel(conversion.to);
  }
  if (from.is_float()) {
    return from.id() == TypeId::Float64 ? cast_from_float<double>(conversion)
                                        : cast_from_float<float>(conversion);
  }
  return visit_integer_type(from, [&]<class From>() { return cast_from_exact<From>(conversion); });
}

}  // namespace trawl
