#include "function/decimal.h"

#include <algorithm>

#include "function/number_text.h"

namespace trawl {

int whole_digits(const Type& type) {
  if (type.id() == TypeId::Decimal) {
    return type.precision() - type.scale();
  }
  return static_cast<int>(std::ranges::upper_bound(powers_of_ten, type.range().second) -
                          powers_of_ten.begin());
}

Type capped_decimal(int whole_digits, int scale) {
  return Type::decimal(std::clamp(whole_digits + scale, 1, Type::max_precision), scale);
}

double decimal_to_double(Int128 stored, int scale) {
  // Both operands are exact below these bounds, so that the division is the only rounding.
  constexpr int64_t exact_limit = int64_t{1} << 53U;
  if (stored > -exact_limit && stored < exact_limit && scale <= Type::max_int64_precision) {
    return static_cast<double>(static_cast<int64_t>(stored)) /
           static_cast<double>(static_cast<int64_t>(powers_of_ten[scale]));
  }
  if (scale == 0) {
    return static_cast<double>(stored);
  }
  std::string text;
  append_decimal(text, stored, scale);
  return parse_double(text).value;
}

bool is_within_range(const Vector& vector) {
  return visit_integer_type(vector.type(), [&]<class T>() {
    const auto least = static_cast<T>(vector.type().range().first);
    const auto greatest = static_cast<T>(vector.type().range().second);
    const T* values = vector.values<T>();
    const uint8_t* validity = vector.validity();
    unsigned outside = 0;
    for (size_t row = 0; row < vector.size(); ++row) {
      const unsigned valid = validity == nullptr ? 1U : validity[row];
      outside |= valid & (unsigned{values[row] < least} | unsigned{values[row] > greatest});
    }
    return outside == 0;
  });
}

}  // namespace trawl
