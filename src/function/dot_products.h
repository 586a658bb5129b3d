// All dot products between two sets of float vectors, at the speed of a matrix multiplication.
// Unlike distance(), the last bits depend on the processor.

#pragma once

#include <cstddef>
#include <span>

#include "base/buffer.h"

namespace trawl {

// A copy of one set, laid out for the kernel. Any number of threads may multiply by it.
class VectorPanel {
 public:
  VectorPanel(std::span<const float* const> vectors, size_t dimensions, AccountPtr account);

  size_t size() const { return size_; }
  // At least size().
  size_t stride() const { return stride_; }

  // Sets products[r * stride() + i] to the dot product of rows[r] and the panel's vector i. The
  // rows are read once for every 32 vectors, so they should be few enough to stay in the cache.
  void multiply(std::span<const float* const> rows, float* products) const;

  // A good number of rows for one call.
  static constexpr size_t rows_at_once = 64;

 private:
  size_t size_;
  size_t stride_;
  size_t dimensions_;
  Array<float> strips_;
};

}  // namespace trawl
