// Conversions between types, and the rules for when they happen unasked.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "function/scalar_function.h"

namespace trawl {

// Each allows all that the ones before it do.
enum class CastContext : uint8_t { Implicit, Assignment, Explicit };

enum class CastFailure : uint8_t {
  Raise,     // CAST
  GiveNull,  // TRY_CAST
};

bool can_cast(const Type& from, const Type& to, CastContext context);

// The type in which two values are compared, or share a column of a UNION or a CASE. Null and
// Unknown yield to the other side; two Unknowns give Text.
std::optional<Type> common_type(const Type& left, const Type& right);

// Whether some value of `from` has no counterpart in `to`.
bool cast_can_fail(const Type& from, const Type& to);

// Whether the cast never fails, and keeps order and distinctness: a < b exactly if f(a) < f(b).
bool cast_is_lossless(const Type& from, const Type& to);

// A kernel of one argument. The cast is allowed explicitly.
Kernel make_cast_kernel(const Type& from, const Type& to, CastFailure failure,
                        const QueryContext& context);

Value cast_value(const Value& value, const Type& to, const QueryContext& context,
                 CastFailure failure = CastFailure::Raise);

// The value as text, in UTC, for messages and plans. NULL gives "NULL".
std::string to_string(const Value& value);

}  // namespace trawl
