// Each operation has two forms. `quick` runs on every row, NULL or not, without a branch, and
// only says whether it doubts its result. If it doubts any, `exact` redoes the rows that are not
// NULL, and raises.

#include "function/scalar/arithmetic_kernels.h"

#include <cmath>
#include <limits>

#include "base/vectorize.h"
#include "column/selection.h"
#include "function/decimal.h"

namespace trawl {
namespace {

template <class T>
using Bits = std::make_unsigned_t<T>;

template <class T>
constexpr unsigned sign_shift = (sizeof(T) * 8) - 1;

// Doubt is gathered in a word as wide as the values, so that it needs no packing.
template <class T>
using Doubt = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <class T>
Doubt<T> sign_bit(T value) {
  return static_cast<Doubt<T>>(static_cast<Bits<T>>(value) >> sign_shift<T>);
}

struct AddIntegers {
  template <class T>
  static Doubt<T> quick(T a, T b, T& sum) {
    sum = static_cast<T>(static_cast<Bits<T>>(a) + static_cast<Bits<T>>(b));
    return sign_bit<T>((a ^ sum) & (b ^ sum));
  }
  template <class T>
  static bool exact(T a, T b, T& sum) {
    return !__builtin_add_overflow(a, b, &sum);
  }
};

struct SubtractIntegers {
  template <class T>
  static Doubt<T> quick(T a, T b, T& difference) {
    difference = static_cast<T>(static_cast<Bits<T>>(a) - static_cast<Bits<T>>(b));
    return sign_bit<T>((a ^ b) & (a ^ difference));
  }
  template <class T>
  static bool exact(T a, T b, T& difference) {
    return !__builtin_sub_overflow(a, b, &difference);
  }
};

struct MultiplyIntegers {
  static uint32_t quick(int32_t a, int32_t b, int32_t& product) {
    const int64_t wide = int64_t{a} * b;
    product = static_cast<int32_t>(wide);
    return static_cast<uint32_t>(static_cast<uint64_t>(wide - INT32_MIN) >> 32U);
  }
  static uint64_t quick(int64_t a, int64_t b, int64_t& product) {
    return uint64_t{__builtin_mul_overflow(a, b, &product)};
  }
  // Wide decimals mostly hold small values. A product of two 64-bit ones is one instruction, and
  // has at most 38 digits.
  template <class Left, class Right>
  static uint64_t quick(Left a, Right b, Int128& product) {
    product = Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
    return high_bits(a) | high_bits(b);
  }
  template <class Left, class Right, class T>
  static bool exact(Left a, Right b, T& product) {
    return !__builtin_mul_overflow(a, b, &product);
  }

 private:
  static uint64_t high_bits(int64_t /*value*/) { return 0; }
  static uint64_t high_bits(Int128 value) {
    return static_cast<uint64_t>(static_cast<UInt128>(value) >> 64U) +
           sign_bit(static_cast<int64_t>(value));
  }
};

template <Arithmetic operation>
struct DivideIntegers {
  template <class T>
  static Doubt<T> quick(T a, T b, T& result) {
    const bool unsafe = (b == 0) | ((b == -1) & (a == std::numeric_limits<T>::min()));
    const T divisor = unsafe ? 1 : b;
    result = operation == Arithmetic::Divide ? a / divisor : a % divisor;
    return Doubt<T>{unsafe};
  }
  template <class T>
  static bool exact(T a, T b, T& result) {
    if (b == 0) {
      throw_division_by_zero();
    }
    return quick(a, b, result) == 0 || operation == Arithmetic::Remainder;
  }
};

template <Arithmetic operation>
struct OnFloats {
  template <class T>
  static Doubt<T> quick(T a, T b, T& result) {
    if constexpr (operation == Arithmetic::Add) {
      result = a + b;
    } else if constexpr (operation == Arithmetic::Subtract) {
      result = a - b;
    } else if constexpr (operation == Arithmetic::Multiply) {
      result = a * b;
    } else if constexpr (operation == Arithmetic::Divide) {
      result = a / b;
    } else {
      result = std::fmod(a, b);
    }
    // A finite number times zero is zero, and the rest are NaN.
    return (result * 0) != 0 ? 1 : 0;
  }
  template <class T>
  static bool exact(T a, T b, T& result) {
    if (operation >= Arithmetic::Divide && b == 0 && !std::isnan(a)) {
      throw_division_by_zero();
    }
    quick(a, b, result);
    return !std::isinf(result) || std::isinf(a) || std::isinf(b);
  }
};

// At most one operand is constant.
template <class Operation, class Left, class Right, class Result>
[[gnu::always_inline]] inline bool quick_loop(Vectors operands, Result* __restrict results,
                                              size_t size) {
  const Left* __restrict left = operands[0].values<Left>();
  const Right* __restrict right = operands[1].values<Right>();
  Doubt<Result> doubt = 0;
  if (operands[0].is_constant()) {
    const Left constant = *left;
    for (size_t row = 0; row < size; ++row) {
      doubt |= Operation::quick(constant, right[row], results[row]);
    }
  } else if (operands[1].is_constant()) {
    const Right constant = *right;
    for (size_t row = 0; row < size; ++row) {
      doubt |= Operation::quick(left[row], constant, results[row]);
    }
  } else {
    for (size_t row = 0; row < size; ++row) {
      doubt |= Operation::quick(left[row], right[row], results[row]);
    }
  }
  return doubt != 0;
}

template <class Operation, class Left, class Right, class Result>
TRAWL_VECTORIZED bool quick_vector_loop(Vectors operands, Result* __restrict results, size_t size) {
  return quick_loop<Operation, Left, Right>(operands, results, size);
}

// Fills in the values of `result`, and returns whether the exact form did.
using Loop = bool (*)(Vectors operands, Vector& result);

template <class Operation, class Result, class Left = Result, class Right = Result>
bool run(Vectors operands, Vector& result) {
  auto* results = result.mutable_values<Result>();
  bool doubtful = operands[0].is_constant() && operands[1].is_constant();
  if constexpr (sizeof(Result) <= 8) {
    doubtful =
        doubtful || quick_vector_loop<Operation, Left, Right>(operands, results, result.size());
  } else {
    doubtful = doubtful || quick_loop<Operation, Left, Right>(operands, results, result.size());
  }
  if (!doubtful) {
    return false;
  }
  const Input<Left> left(operands[0]);
  const Input<Right> right(operands[1]);
  for (size_t row = 0; row < result.size(); ++row) {
    if (!result.is_null(row) && !Operation::exact(left[row], right[row], results[row])) {
      throw_out_of_range(result.type());
    }
  }
  return true;
}

template <class T>
Loop integer_loop(Arithmetic operation) {
  switch (operation) {
    case Arithmetic::Add:
      return run<AddIntegers, T>;
    case Arithmetic::Subtract:
      return run<SubtractIntegers, T>;
    case Arithmetic::Multiply:
      return run<MultiplyIntegers, T>;
    case Arithmetic::Divide:
      return run<DivideIntegers<Arithmetic::Divide>, T>;
    case Arithmetic::Remainder:
      return run<DivideIntegers<Arithmetic::Remainder>, T>;
  }
  unreachable();
}

template <class T>
Loop float_loop(Arithmetic operation) {
  switch (operation) {
    case Arithmetic::Add:
      return run<OnFloats<Arithmetic::Add>, T>;
    case Arithmetic::Subtract:
      return run<OnFloats<Arithmetic::Subtract>, T>;
    case Arithmetic::Multiply:
      return run<OnFloats<Arithmetic::Multiply>, T>;
    case Arithmetic::Divide:
      return run<OnFloats<Arithmetic::Divide>, T>;
    case Arithmetic::Remainder:
      return run<OnFloats<Arithmetic::Remainder>, T>;
  }
  unreachable();
}

bool is_wide(const Type& type) {
  return type.physical() == PhysicalType::Int128;
}

Loop wide_product_loop(const Type& left, const Type& right) {
  if (is_wide(left)) {
    return is_wide(right) ? run<MultiplyIntegers, Int128>
                          : run<MultiplyIntegers, Int128, Int128, int64_t>;
  }
  return is_wide(right) ? run<MultiplyIntegers, Int128, int64_t, Int128>
                        : run<MultiplyIntegers, Int128, int64_t, int64_t>;
}

Vector widen(const Vector& operand, const Type& wide) {
  if (is_wide(operand.type())) {
    return operand;
  }
  const size_t count = operand.is_constant() ? 1 : operand.size();
  Vector result = Vector::allocate(wide, count);
  std::copy_n(operand.values<int64_t>(), count, result.mutable_values<Int128>());
  return operand.is_constant() ? Vector::repeat(result, 0, operand.size()) : result;
}

}  // namespace

Kernel make_arithmetic_kernel(Arithmetic operation, const ResolvedCall& call, RangeCheck check) {
  const Type& type = call.result;
  const bool wide_product = is_wide(type) && operation == Arithmetic::Multiply;
  Loop loop = nullptr;
  if (type.is_float()) {
    loop =
        type.id() == TypeId::Float64 ? float_loop<double>(operation) : float_loop<float>(operation);
  } else if (wide_product) {
    loop = wide_product_loop(call.arguments[0].type, call.arguments[1].type);
  } else {
    loop = visit_integer_type(type, [&]<class T>() { return integer_loop<T>(operation); });
  }
  return [=](Vectors arguments, size_t size) {
    Vector result = Vector::allocate(type, size);
    propagate_nulls(arguments, result);
    const bool was_exact =
        is_wide(type) && !wide_product
            ? loop(std::array{widen(arguments[0], type), widen(arguments[1], type)}, result)
            : loop(arguments, result);
    const bool proven = wide_product && !was_exact && type.id() == TypeId::Decimal;
    if (check == RangeCheck::Needed && !proven && !is_within_range(result)) {
      throw_out_of_range(type);
    }
    return result;
  };
}

}  // namespace trawl
