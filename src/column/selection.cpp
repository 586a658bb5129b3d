#include "column/selection.h"

#include <bit>

#include "base/vectorize.h"
#include "column/bit_positions.h"
#include "column/gather.h"

namespace trawl {
namespace {

TRAWL_VECTORIZED size_t select_by_eights(const uint8_t* __restrict mask, size_t size,
                                         Row* __restrict selected) {
  size_t count = 0;
  size_t row = 0;
  for (; row + 8 <= size; row += 8) {
    const uint64_t pattern = pack_eight(mask + row);
    for (size_t i = 0; i < 8; ++i) {
      selected[count + i] = set_bit_positions[pattern][i] + static_cast<Row>(row);
    }
    count += std::popcount(pattern);
  }
  for (; row < size; ++row) {
    selected[count] = static_cast<Row>(row);
    count += mask[row];
  }
  return count;
}

TRAWL_VECTORIZED void and_bytes(uint8_t* target, const uint8_t* mask, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    target[i] &= mask[i];
  }
}

}  // namespace

size_t select_set(const uint8_t* mask, size_t size, Row* selected) {
  return select_by_eights(mask, size, selected);
}

size_t select_true(const Vector& booleans, Row* selected) {
  const Vector flat = booleans.flatten();
  const auto* values = flat.values<uint8_t>();
  if (!flat.may_have_nulls()) {
    return select_set(values, flat.size(), selected);
  }
  Array<uint8_t> mask;
  mask.append({flat.validity(), flat.size()});
  intersect_masks(mask.data(), values, flat.size());
  return select_set(mask.data(), flat.size(), selected);
}

size_t count_set(const uint8_t* mask, size_t size) {
  size_t count = 0;
  size_t row = 0;
  for (; row + 8 <= size; row += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, mask + row, 8);
    count += std::popcount(bytes);
  }
  for (; row < size; ++row) {
    count += mask[row];
  }
  return count;
}

void intersect_masks(uint8_t* target, const uint8_t* mask, size_t size) {
  and_bytes(target, mask, size);
}

void read_validity(const Vector& vector, uint8_t* mask) {
  if (!vector.may_have_nulls()) {
    std::fill_n(mask, vector.size(), 1);
  } else if (vector.is_constant()) {
    std::fill_n(mask, vector.size(), vector.validity()[0]);
  } else if (vector.is_dictionary()) {
    gather(vector.base().validity(), 1, {vector.codes(), vector.size()}, mask);
  } else {
    std::copy_n(vector.validity(), vector.size(), mask);
  }
}

void propagate_nulls(std::span<const Vector> inputs, Vector& result) {
  for (const Vector& input : inputs) {
    if (!input.may_have_nulls()) {
      continue;
    }
    if (input.is_flat() && !result.may_have_nulls()) {
      result.share_validity(input);
      continue;
    }
    Array<uint8_t> validity(result.size());
    read_validity(input.slice(0, result.size()), validity.data());
    if (result.may_have_nulls()) {
      intersect_masks(validity.data(), result.validity(), result.size());
    }
    result.set_validity(std::move(validity));
  }
}

}  // namespace trawl
