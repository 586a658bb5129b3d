// The types of + - * / and % on numbers, and when they can fail.

#include <algorithm>
#include <cmath>

#include "function/cast.h"
#include "function/decimal.h"
#include "function/library.h"
#include "function/number_text.h"
#include "function/scalar/arithmetic_kernels.h"

namespace trawl {
namespace {

Signature uniform(const Type& type) {
  return {{type, type}, type};
}

// A literal has only the digits it is written with, so that `1 - discount` stays narrow.
Type as_decimal(const Argument& argument, const Type& other) {
  if (argument.constant != nullptr && !argument.constant->is_null() &&
      argument.type.id() != TypeId::Decimal) {
    return decimal_type_of(to_string(*argument.constant));
  }
  const Type& type = is_untyped(argument.type) ? other : argument.type;
  return capped_decimal(whole_digits(type), type.scale());
}

Signature decimal_signature(Arithmetic operation, const Type& left, const Type& right) {
  if (operation == Arithmetic::Divide ||
      (operation == Arithmetic::Multiply && left.scale() + right.scale() > Type::max_precision)) {
    return uniform(TypeId::Float64);
  }
  if (operation == Arithmetic::Multiply) {
    return {{left, right},
            capped_decimal(whole_digits(left) + whole_digits(right), left.scale() + right.scale())};
  }
  const int scale = std::max(left.scale(), right.scale());
  const int carry = operation == Arithmetic::Remainder ? 0 : 1;
  return {{capped_decimal(whole_digits(left), scale), capped_decimal(whole_digits(right), scale)},
          capped_decimal(std::max(whole_digits(left), whole_digits(right)) + carry, scale)};
}

// UBIGINT and a signed integer meet in a decimal, but their division truncates. The quotient is no
// larger than the dividend, and may be negative unless a literal rules that out.
Signature mixed_quotient_signature(Arguments arguments) {
  const bool is_dividend_signed = arguments[0].type.id() != TypeId::UInt64;
  const Value* literal = arguments[is_dividend_signed ? 0 : 1].constant;
  if (literal != nullptr && !literal->is_null() && literal->as_integer() >= 0) {
    return uniform(TypeId::UInt64);
  }
  if (is_dividend_signed) {
    return {{TypeId::Int64, TypeId::UInt64}, TypeId::Int64};
  }
  return {{TypeId::UInt64, TypeId::Int64}, capped_decimal(whole_digits(TypeId::UInt64), 0)};
}

int64_t divide_by_unsigned(int64_t dividend, Int128 divisor) {
  if (divisor == 0) {
    throw_division_by_zero();
  }
  return static_cast<int64_t>(dividend / divisor);
}

std::optional<Signature> resolve_binary(Arithmetic operation, Arguments arguments) {
  const std::optional<Type> common =
      arguments.size() == 2 ? common_argument_type(arguments) : std::nullopt;
  if (common && common->id() == TypeId::Null) {
    return uniform(TypeId::Int32);
  }
  if (!common || !common->is_numeric()) {
    return std::nullopt;
  }
  if (common->id() != TypeId::Decimal) {
    return uniform(common->id() == TypeId::Float16 ? TypeId::Float32 : *common);
  }
  if (operation == Arithmetic::Divide && arguments[0].type.is_integer() &&
      arguments[1].type.is_integer()) {
    return mixed_quotient_signature(arguments);
  }
  return decimal_signature(operation, as_decimal(arguments[0], *common),
                           as_decimal(arguments[1], *common));
}

std::optional<double> literal_number(const ResolvedCall& call, size_t index) {
  const Value* literal = literal_argument(call, index);
  if (literal == nullptr) {
    return std::nullopt;
  }
  return call.result.is_float() ? literal->as_double() : static_cast<double>(literal->as_integer());
}

bool decimal_can_overflow(Arithmetic operation, const ResolvedCall& call) {
  const int left = call.arguments[0].type.precision();
  const int right = call.arguments[1].type.precision();
  const int needed = operation == Arithmetic::Multiply ? left + right : std::max(left, right) + 1;
  return operation < Arithmetic::Divide && needed > call.result.precision();
}

// Whether any value of the other operand is safe with this literal one.
bool is_harmless(Arithmetic operation, double literal, const Type& type) {
  if (operation == Arithmetic::Multiply) {
    return type.is_float() ? std::abs(literal) <= 1 : literal == 0 || literal == 1;
  }
  // Less than half a step at the top of REAL's range rounds away.
  return type.is_float() ? std::abs(literal) < 1e30 : literal == 0;
}

bool binary_can_fail(Arithmetic operation, const ResolvedCall& call) {
  const Type& type = call.result;
  const std::optional<double> left = literal_number(call, 0);
  const std::optional<double> right = literal_number(call, 1);
  if (operation == Arithmetic::Remainder) {
    return right.value_or(0) == 0;
  }
  if (operation == Arithmetic::Divide) {
    return std::abs(right.value_or(0)) < 1 || (type.is_integer() && right == -1);
  }
  if (type.id() == TypeId::Decimal) {
    return decimal_can_overflow(operation, call);
  }
  const bool symmetric = operation != Arithmetic::Subtract || type.is_float();
  return !(right && is_harmless(operation, *right, type)) &&
         !(left && symmetric && is_harmless(operation, *left, type));
}

Definition binary(Arithmetic operation) {
  const auto make_kernel = [operation](const ResolvedCall& call, const QueryContext&) {
    const TypeId id = call.result.id();
    if (id == TypeId::Int64 && call.arguments[1].type.id() == TypeId::UInt64) {
      return row_kernel(call.result, divide_by_unsigned);
    }
    const bool needed = id == TypeId::Decimal ? decimal_can_overflow(operation, call)
                                              : call.result.is_integer() && id != TypeId::Int32 &&
                                                    id != TypeId::Int64;
    return make_arithmetic_kernel(operation, call,
                                  needed ? RangeCheck::Needed : RangeCheck::Needless);
  };
  return {[operation](Arguments arguments) { return resolve_binary(operation, arguments); },
          make_kernel,
          [operation](const ResolvedCall& call) { return binary_can_fail(operation, call); }};
}

std::optional<Signature> resolve_unary(Arguments arguments) {
  if (arguments.size() != 1 || !(arguments[0].type.is_numeric() || is_untyped(arguments[0].type))) {
    return std::nullopt;
  }
  const Type type = is_untyped(arguments[0].type) ? TypeId::Float64 : arguments[0].type;
  return Signature{{type}, type};
}

enum class SignChange : uint8_t { Negate, Drop };

template <SignChange change>
Kernel make_sign_kernel(const ResolvedCall& call, const QueryContext& /*context*/) {
  const Type& type = call.result;
  const auto on_floats = [&]<class T>(T) {
    return row_kernel(type, [](T x) { return change == SignChange::Drop ? std::abs(x) : -x; });
  };
  if (type.is_float()) {
    return type.id() == TypeId::Float64 ? on_floats(0.0) : on_floats(0.0F);
  }
  return visit_integer_type(type, [&]<class T>() {
    const auto least = static_cast<T>(-type.range().second);
    const Int128 greatest = -type.range().first;
    return row_kernel(type, [type, least, greatest](T x) {
      const bool flips = change == SignChange::Negate || x < 0;
      if (flips && (x < least || x > greatest)) {
        throw_out_of_range(type);
      }
      return flips ? static_cast<T>(-x) : x;
    });
  });
}

bool on_integers(const ResolvedCall& call) {
  return call.result.is_integer();
}

Kernel make_identity(const ResolvedCall& /*call*/, const QueryContext& /*context*/) {
  return [](Vectors arguments, size_t) { return arguments[0]; };
}

}  // namespace

void add_arithmetic(Library& library) {
  library.add({"+", "number + number", "The sum."}, binary(Arithmetic::Add));
  library.add({"+", "+number", ""}, Definition{resolve_unary, make_identity});
  library.add({"-", "number - number", "The difference."}, binary(Arithmetic::Subtract));
  library.add({"-", "-number", ""},
              Definition{resolve_unary, make_sign_kernel<SignChange::Negate>, on_integers});
  library.add({"*", "number * number",
               "The product. That of decimals is a DOUBLE if its scale would pass 38."},
              binary(Arithmetic::Multiply));
  library.add({"/", "number / number",
               "The quotient. That of integers is truncated, and that of decimals is a DOUBLE. "
               "A UBIGINT by a signed integer that may be negative gives a DECIMAL(20,0)."},
              binary(Arithmetic::Divide));
  library.add({"% mod", "number % number", "The remainder, with the sign of the dividend."},
              binary(Arithmetic::Remainder));
  library.add({"abs @", "abs(number)", "The absolute value."},
              Definition{resolve_unary, make_sign_kernel<SignChange::Drop>, on_integers});
}

}  // namespace trawl
