// Keeps a cast from making a map that has a key twice, as 1.1 and 1.2 would be as integers.

#pragma once

#include "function/cast.h"

namespace trawl {

// Whether both are maps, and distinct keys of one may be equal in the other.
bool can_merge_keys(const Type& from, const Type& to);

// Raises for a row of the flat `maps` that repeats a key, or makes it NULL.
void require_distinct_keys(Vector& maps, CastFailure failure);

}  // namespace trawl
