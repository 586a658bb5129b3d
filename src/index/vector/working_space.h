// The space in which a segment's centroids and codes lie. Its vectors are floats around 0 of a
// length near 1, whatever the column holds, so that neither large nor tiny numbers lose their
// differences.
//
// Under cosine, vectors are first scaled to length 1, where the squared distance is twice the
// cosine distance.

#pragma once

#include <algorithm>
#include <span>
#include <variant>

#include "function/distance.h"
#include "index/vector/sign_codes.h"

namespace trawl::indexing {

using VectorView = std::variant<std::span<const float>, std::span<const double>>;

size_t dimensions_of(const VectorView& vector);
double length_of(const VectorView& vector);

inline constexpr auto is_zero_vector = [](auto values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
};

// Between these lengths, no distance overflows or vanishes.
inline constexpr double least_length = 1e-70;
inline constexpr double greatest_length = 1e70;

// A longer vector would cost the others their precision, so it stays out of the space.
inline constexpr float greatest_working_length = 1e6;

struct WorkingSpace {
  Metric metric = Metric::Euclidean;
  std::span<const double> center;
  double scale = 1;

  CodedCost cost() const {
    return metric == Metric::NegativeDot ? CodedCost::NegativeDot : CodedCost::SquaredDistance;
  }
  // The vector is finite, and under cosine not zero.
  void place(const VectorView& vector, float* placed) const;
};

// A query in that space, where its costs order vectors as its distances do outside.
class WorkingQuery {
 public:
  // The query is finite, and not zero unless the metric is Euclidean.
  WorkingQuery(const WorkingSpace& space, const VectorView& query);

  const float* values() const { return values_.data(); }
  float squared_length() const { return squared_length_; }
  // False if it lies so far out that costs cannot tell vectors apart.
  bool is_within_reach() const;

  float cost_of(const float* placed) const;
  float cost_at(double distance) const;

 private:
  const WorkingSpace& space_;
  Array<float> values_;
  float squared_length_ = 0;
  // For the dot product.
  double length_ = 1;
  double along_center_ = 0;
};

}  // namespace trawl::indexing
