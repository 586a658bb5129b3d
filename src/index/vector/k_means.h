// Divides points into lists of nearby ones.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/query_context.h"

namespace trawl::indexing {

// Points are made when needed, so that a build holds its vectors only once.
struct Points {
  size_t count = 0;
  size_t dimensions = 0;
  // Thread-safe.
  std::function<void(uint32_t point, float* values)> load;
};

// Vectors of one length, side by side.
class Matrix {
 public:
  Matrix(size_t rows, size_t dimensions, AccountPtr account);

  size_t dimensions() const { return dimensions_; }
  size_t size() const { return rows_.size(); }
  float* operator[](size_t row) { return &values_[row * dimensions_]; }
  const float* operator[](size_t row) const { return rows_[row]; }
  std::span<const float* const> rows() const { return rows_; }
  std::span<const float> values() const { return values_; }

  // Into the first rows, which it returns.
  std::span<const float* const> load(const Points& points, std::span<const uint32_t> chosen);

 private:
  size_t dimensions_;
  Array<float> values_;
  std::vector<const float*> rows_;
};

struct Clusters {
  Matrix centroids;
  // The points, list by list. No list is empty.
  Array<uint32_t> members;
  // One more than there are lists.
  std::vector<uint32_t> starts;

  size_t size() const { return starts.size() - 1; }
  std::span<const uint32_t> list(size_t number) const {
    return std::span(members).subspan(starts[number], starts[number + 1] - starts[number]);
  }
};

// About `wanted` lists. The result does not depend on the number of threads.
Clusters cluster(const Points& points, size_t wanted, const QueryContext& context);

float squared_length(const float* vector, size_t dimensions);

}  // namespace trawl::indexing
