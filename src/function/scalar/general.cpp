// Functions that take any type, and random values.

#include <unistd.h>

#include <array>

#include "base/hash.h"
#include "column/compare.h"
#include "function/binary_text.h"
#include "function/library.h"

namespace trawl {
namespace {

enum class Extreme : uint8_t { Least, Greatest };

std::optional<Signature> resolve_extreme(Arguments arguments) {
  const std::optional<Type> type = common_argument_type(arguments);
  if (!type || arguments.empty()) {
    return std::nullopt;
  }
  return Signature{std::vector(arguments.size(), *type), *type};
}

// The argument with the extreme value in a row. It is NULL there only if all are.
template <class Less>
const Vector& find_extreme(Extreme extreme, Vectors arguments, size_t row, const Less& less) {
  const Vector* best = arguments.data();
  for (const Vector& next : arguments.subspan(1)) {
    if (!next.is_null(row) &&
        (best->is_null(row) ||
         (extreme == Extreme::Least ? less(next, *best) : less(*best, next)))) {
      best = &next;
    }
  }
  return *best;
}

template <class T>
Vector scalar_extremes(Extreme extreme, Vectors arguments, size_t size) {
  Output output(arguments[0].type(), {}, size);
  output.borrow_strings(arguments);
  for (size_t row = 0; row < size; ++row) {
    const Vector& best =
        find_extreme(extreme, arguments, row, [row](const Vector& a, const Vector& b) {
          return sql_less(value_at<T>(a, row), value_at<T>(b, row));
        });
    output.set(row, best.is_null(row) ? std::nullopt : std::optional(value_at<T>(best, row)));
  }
  return output.finish();
}

Kernel extreme_kernel(Extreme extreme, const Type& type) {
  if (!type.is_nested()) {
    return std::bind_front(
        visit_scalar_type(type.physical(), []<class T>() { return &scalar_extremes<T>; }), extreme);
  }
  return builder_kernel(type, NullHandling::Custom,
                        [extreme](Vectors arguments, size_t row, VectorBuilder& result) {
                          const auto less = [row](const Vector& a, const Vector& b) {
                            return compare_rows(a, row, b, row) < 0;
                          };
                          result.append(find_extreme(extreme, arguments, row, less), row, 1);
                        });
}

Definition choosing(Extreme extreme) {
  return {resolve_extreme,
          [extreme](const ResolvedCall& call, const QueryContext&) {
            return extreme_kernel(extreme, call.result);
          },
          never_fails, NullHandling::Custom};
}

std::optional<Signature> resolve_type_name(Arguments arguments) {
  return arguments.size() == 1
             ? std::optional(Signature{resolve_extreme(arguments)->arguments, TypeId::Text})
             : std::nullopt;
}

Vector type_name(Vectors arguments, size_t size) {
  return Vector::constant(Value::text(arguments[0].type().to_string()), size);
}

// At most 256 bytes.
template <class T>
T system_random() {
  T value{};
  if (getentropy(&value, sizeof(value)) != 0) {
    throw error(sqlstate::io_error, "the system gave no random bytes");
  }
  return value;
}

// The generator is wyrand.
Kernel make_random(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [state = system_random<uint64_t>()]() mutable {
    state += 0xa0761d6478bd642f;
    return static_cast<double>(fold_multiply(state, state ^ 0xe7037ed1a0b428db) >> 11U) * 0x1p-53;
  });
}

Kernel make_random_uuid(const ResolvedCall& call, const QueryContext& /*context*/) {
  using Pool = std::array<std::array<char, 16>, 16>;
  return row_kernel(call.result, [pool = Pool(), left = size_t{0}]() mutable {
    if (left == 0) {
      pool = system_random<Pool>();
      left = pool.size();
    }
    auto& bytes = pool[--left];
    bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);  // version 4
    bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);  // RFC 4122's variant
    return uuid_from_bytes({bytes.data(), bytes.size()}).value;
  });
}

Definition random_source(TypeId type, KernelFactory make_kernel) {
  return {.resolve = fixed_signature({}, type),
          .make_kernel = std::move(make_kernel),
          .volatility = Volatility::Volatile};
}

}  // namespace

void add_general_functions(Library& library) {
  library.add({"greatest", "greatest(x, ..)", "The greatest value, ignoring NULLs."},
              choosing(Extreme::Greatest));
  library.add({"least", "least(x, ..)", "The least value, ignoring NULLs."},
              choosing(Extreme::Least));
  library.add(
      {"typeof pg_typeof", "typeof(x)", "The name of the value's type."},
      Definition{resolve_type_name, stateless(type_name), never_fails, NullHandling::Custom});
  library.add({"random", "random()", "A random DOUBLE, at least 0 and less than 1."},
              random_source(TypeId::Float64, make_random));
  library.add({"gen_random_uuid uuid", "gen_random_uuid()", "A random UUID."},
              random_source(TypeId::Uuid, make_random_uuid));
}

}  // namespace trawl
