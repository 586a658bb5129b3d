// Distances between vectors of one length. The order of the additions is fixed, so the results
// are the same on every processor.

#pragma once

#include <cstddef>
#include <cstdint>

namespace trawl {

enum class Metric : uint8_t {
  Euclidean,
  Cosine,  // NaN if a vector is zero
  NegativeDot,
  Taxicab,
};

double distance(Metric metric, const float* left, const float* right, size_t dimensions);
double distance(Metric metric, const double* left, const double* right, size_t dimensions);

}  // namespace trawl
