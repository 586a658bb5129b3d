// The kernels behind make_cast_kernel(), by family.

#pragma once

#include <optional>
#include <vector>

#include "function/cast.h"
#include "function/kernel.h"
#include "function/text_scanner.h"

namespace trawl {

struct Conversion {
  Type from;
  Type to;
  CastFailure failure;

  // Throws for a row that has no counterpart, unless the cast gives NULL for those.
  void fail(const Vector& input, size_t row, Fault fault) const;
};

// A kernel from `convert`, which takes a From and returns a Converted value.
template <class From, class Convert>
Kernel converting_kernel(const Conversion& conversion, Convert convert) {
  return [conversion, convert = std::move(convert)](Vectors arguments, size_t size) {
    Output output(conversion.to, arguments, size);
    const Input<From> input(arguments[0]);
    output.for_each_row([&](size_t row) {
      const auto converted = convert(input[row]);
      if (converted.fault) [[unlikely]] {
        conversion.fail(arguments[0], row, *converted.fault);
        output.set_null(row);
      } else {
        output.set(row, converted.value);
      }
    });
    return output.finish();
  };
}

// Narrows a stored integer or decimal to T, if it lies in `range`.
template <class T>
Converted<T> narrow_within(Converted<Int128> wide, const std::pair<Int128, Int128>& range) {
  if (wide.fault || wide.value < range.first || wide.value > range.second) {
    return wide.fault.value_or(Fault::OutOfRange);
  }
  return static_cast<T>(wide.value);
}

// To a REAL or to half precision.
Converted<float> narrow_float(double value, TypeId to);

// Whether a list of this length fits. Throws if not, unless the cast gives NULL for such rows.
bool has_allowed_length(const Conversion& conversion, size_t length);

// Each of these takes a flat vector.
Kernel make_numeric_cast(const Conversion& conversion);  // booleans too
Kernel make_temporal_cast(const Conversion& conversion, const QueryContext& context);
Kernel make_nested_cast(const Conversion& conversion, const QueryContext& context);
Kernel make_cast_to_text(const Type& from, const QueryContext& context);
Kernel make_cast_from_text(const Conversion& conversion, const QueryContext& context);
Kernel make_nested_cast_from_text(const Conversion& conversion, const QueryContext& context);

// For each field of `to`, the field of `from` that it comes from: by name if both have the same
// names, else by position. Both have as many fields.
std::vector<size_t> source_fields(const Type& from, const Type& to);

}  // namespace trawl
