// Gives expressions the types that their uses call for. A quoted literal has the type Unknown until
// one of these has seen it.

#pragma once

#include <span>
#include <string_view>

#include "expr/expr.h"

namespace trawl::binding {

inline bool is_untyped(const Type& type) {
  return type.id() == TypeId::Unknown || type.id() == TypeId::Null;
}

// A cast that the caller knows to be allowed. A literal is converted at once. If that fails, a
// quoted one is an error here; any other raises only for rows that reach it.
Expr convert(Expr value, const Type& to, const QueryContext& context);

// Makes a quoted literal TEXT, for a use that has no type to offer.
Expr settle(Expr value);

// `use` is for the error: "argument of `use` must be type BOOLEAN".
Expr require_type(Expr value, const Type& type, std::string_view use, const QueryContext& context);

// The type that all of `values` can share.
Type unified_type(std::span<const Expr> values, std::string_view use, const QueryContext& context);
void unify(std::span<Expr> values, std::string_view use, const QueryContext& context);

// A quoted number that meets a DECIMAL keeps its own digits: the other's scale would round it.
Expr read_beside(Expr value, const Type& other, const QueryContext& context);

// Converts each argument to its type in the signature.
void convert_arguments(std::span<Expr> arguments, const Signature& signature,
                       const QueryContext& context);

// A literal, if `value` is a constant that does not raise.
Expr fold(Expr value, const QueryContext& context);

}  // namespace trawl::binding
