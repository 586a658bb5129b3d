// maxsim: the score of late interaction, as in ColBERT.

#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "function/distance.h"

namespace trawl {

// Throws unless it is 'cosine' or 'dot'.
Metric parse_maxsim_metric(std::string_view name);

// `distance(q, s)` is the metric's distance of query vector q from stored vector s. Pairs whose
// distance is NaN are left out. Empty if that leaves none.
template <class Distance>
std::optional<double> max_similarity(Metric metric, size_t query_count, size_t stored_count,
                                     const Distance& distance) {
  std::optional<double> sum;
  for (size_t q = 0; q < query_count; ++q) {
    double least = NAN;
    for (size_t s = 0; s < stored_count; ++s) {
      least = std::fmin(least, distance(q, s));
    }
    if (!std::isnan(least)) {
      sum = sum.value_or(0) + (metric == Metric::Cosine ? 1 - least : -least);
    }
  }
  return sum;
}

}  // namespace trawl
