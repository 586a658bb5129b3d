// Moving values by position. `width` is a value_size().

#pragma once

#include <cstddef>

#include "column/vector.h"

namespace trawl {

// target[i] = source[rows[i]]
void gather(const void* source, size_t width, Rows rows, void* target);

// target[rows[i]] = source[i]
void scatter(const void* source, size_t width, Rows rows, void* target);

// target[i] = *value, for i below `count`
void broadcast(const void* value, size_t width, size_t count, void* target);

}  // namespace trawl
