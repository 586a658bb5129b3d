// Bitwise operators on integers. They work on the bits of the SQL type, and never fail.

#include "function/decimal.h"
#include "function/library.h"

namespace trawl {
namespace {

// How an integer type's bits sit in its physical type T.
template <class T>
class BitLayout {
 public:
  using Bits = std::make_unsigned_t<T>;

  explicit BitLayout(const Type& type)
      : least_(static_cast<Bits>(type.range().first)),
        mask_(static_cast<Bits>(type.range().second - type.range().first)) {}

  // Drops the bits that the type lacks, and extends the sign.
  T wrap(Bits bits) const { return static_cast<T>(((bits - least_) & mask_) + least_); }

  // As in PostgreSQL on x86, a count wraps at the width, and at no less than 32.
  unsigned shift(int64_t count) const {
    return static_cast<unsigned>(count) & (mask_ > UINT32_MAX ? 63U : 31U);
  }

 private:
  Bits least_;
  Bits mask_;
};

template <size_t count>
std::optional<Signature> resolve_same_integers(Arguments arguments) {
  std::optional<Type> type = common_argument_type(arguments);
  if (arguments.size() != count || !type) {
    return std::nullopt;
  }
  if (type->id() == TypeId::Null) {
    type = TypeId::Int32;
  } else if (arguments.front().type.is_integer() && arguments.back().type.is_integer() &&
             !type->is_integer()) {
    type = TypeId::UInt64;
  }
  return type->is_integer() ? std::optional(Signature{std::vector(count, *type), *type})
                            : std::nullopt;
}

// A UBIGINT masks away the sign of the other operand, so that may be negative. OR and XOR can keep
// the sign, and no integer type holds all their results.
std::optional<Signature> resolve_and(Arguments arguments) {
  std::optional<Signature> signature = resolve_same_integers<2>(arguments);
  for (size_t i = 0; signature && signature->result == TypeId::UInt64 && i < 2; ++i) {
    if (const Type& type = arguments[i].type; type.is_integer() && type.range().first < 0) {
      signature->arguments[i] = TypeId::Int64;
    }
  }
  return signature;
}

std::optional<Signature> resolve_shift(Arguments arguments) {
  if (arguments.size() != 2 || !(arguments[1].type.is_integer() || is_untyped(arguments[1].type))) {
    return std::nullopt;
  }
  std::optional<Signature> signature = resolve_same_integers<1>(arguments.first(1));
  if (signature) {
    signature->arguments.emplace_back(TypeId::Int64);
  }
  return signature;
}

template <class Operation>
Kernel make_bitwise(const ResolvedCall& call, const QueryContext& /*context*/) {
  return visit_integer_type(call.result, [&]<class T>() {
    return row_kernel(call.result, [](T a, T b) -> T { return Operation()(a, b); });
  });
}

Kernel make_and(const ResolvedCall& call, const QueryContext& context) {
  if (call.arguments[0].type != call.result) {
    return row_kernel(call.result, [](int64_t a, Int128 b) -> Int128 { return a & b; });
  }
  if (call.arguments[1].type != call.result) {
    return row_kernel(call.result, [](Int128 a, int64_t b) -> Int128 { return a & b; });
  }
  return make_bitwise<std::bit_and<>>(call, context);
}

Kernel make_complement(const ResolvedCall& call, const QueryContext& /*context*/) {
  return visit_integer_type(call.result, [&]<class T>() {
    return row_kernel(call.result, [layout = BitLayout<T>(call.result)](T value) {
      return layout.wrap(~static_cast<std::make_unsigned_t<T>>(value));
    });
  });
}

enum class Direction : uint8_t { Left, Right };

KernelFactory shift_factory(Direction direction) {
  return [direction](const ResolvedCall& call, const QueryContext&) {
    return visit_integer_type(call.result, [&]<class T>() {
      const BitLayout<T> layout(call.result);
      return row_kernel(call.result, [layout, direction](T value, int64_t count) -> T {
        const auto bits = static_cast<std::make_unsigned_t<T>>(value);
        return direction == Direction::Left ? layout.wrap(bits << layout.shift(count))
                                            : value >> layout.shift(count);
      });
    });
  };
}

}  // namespace

void add_bit_operators(Library& library) {
  library.add({"&", "integer & integer", "Bitwise AND."}, Definition{resolve_and, make_and});
  library.add({"|", "integer | integer", "Bitwise OR."},
              Definition{resolve_same_integers<2>, make_bitwise<std::bit_or<>>});
  library.add({"# xor", "integer # integer", "Bitwise exclusive OR."},
              Definition{resolve_same_integers<2>, make_bitwise<std::bit_xor<>>});
  library.add({"~", "~integer", "Bitwise NOT."},
              Definition{resolve_same_integers<1>, make_complement});
  library.add({"<<", "integer << count", "Shifts left."},
              Definition{resolve_shift, shift_factory(Direction::Left)});
  library.add({">>", "integer >> count", "Shifts right, keeping the sign."},
              Definition{resolve_shift, shift_factory(Direction::Right)});
}

}  // namespace trawl
