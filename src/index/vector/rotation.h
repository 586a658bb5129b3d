// A pseudo-random rotation that takes O(d) steps. It spreads a vector evenly over the dimensions,
// after which its signs say most of what there is to say about its direction.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trawl::indexing {

// The dimensions after a rotation: a multiple of 16, and enough for the signs to tell something.
size_t rotated_dimensions(size_t dimensions);

// A view of its steps, which a segment stores.
class Rotation {
 public:
  static std::vector<uint32_t> make_steps(size_t dimensions);
  static size_t step_count(size_t dimensions);

  Rotation() = default;
  // Throws data_corrupted unless they are steps for so many dimensions.
  Rotation(std::span<const uint32_t> steps, size_t dimensions);

  size_t size() const { return size_; }
  // `rotated` has room for 2 * size() numbers. The result is the first half.
  void apply(const float* vector, float* rotated) const;

 private:
  std::span<const uint32_t> steps_;
  size_t dimensions_ = 0;
  size_t size_ = 0;
};

}  // namespace trawl::indexing
