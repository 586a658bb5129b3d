// Between masks (a byte per row, 0 or 1) and selections (ascending rows).

#pragma once

#include <cstddef>
#include <cstdint>

#include "column/vector.h"

namespace trawl {

// Writes the rows whose byte is 1 and returns their number. `selected` is an Array's memory with
// room for `size` rows: the padding behind it may be written.
size_t select_set(const uint8_t* mask, size_t size, Row* selected);

// The same for the rows where a boolean vector, in any encoding, is true.
size_t select_true(const Vector& booleans, Row* selected);

size_t count_set(const uint8_t* mask, size_t size);

// target[i] &= mask[i]
void intersect_masks(uint8_t* target, const uint8_t* mask, size_t size);

// Writes the validity of a vector in any encoding.
void read_validity(const Vector& vector, uint8_t* mask);

// Makes the flat `result` NULL also wherever one of `inputs`, in any encoding, is.
void propagate_nulls(std::span<const Vector> inputs, Vector& result);

}  // namespace trawl
