// One type for a column that files store in different ones.

#pragma once

#include <optional>

#include "base/query_context.h"
#include "column/vector.h"

namespace trawl {

// A type that holds the values of both without loss, if there is one. The fields of structs are
// matched by name, at any depth.
std::optional<Type> unite_types(const Type& left, const Type& right);

// `values`, in any encoding, in a type that unite_types() made from theirs.
Vector widen_vector(const Vector& values, const Type& type, const QueryContext& context);

}  // namespace trawl
