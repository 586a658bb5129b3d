// Highway compiles the first part of this file once for each instruction set.

#include "function/distance.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/distance.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The sum of the metric's terms, and for Cosine the squared norms.
using Sums = std::array<double, 3>;

template <Metric metric, class V>
HWY_INLINE void add_terms(V a, V b, V& sum, V& left_norm, V& right_norm) {
  if constexpr (metric == Metric::Euclidean) {
    sum = hn::Add(sum, hn::Mul(hn::Sub(a, b), hn::Sub(a, b)));
  } else if constexpr (metric == Metric::Taxicab) {
    sum = hn::Add(sum, hn::Abs(hn::Sub(a, b)));
  } else {
    sum = hn::Add(sum, hn::Mul(a, b));
  }
  if constexpr (metric == Metric::Cosine) {
    left_norm = hn::Add(left_norm, hn::Mul(a, a));
    right_norm = hn::Add(right_norm, hn::Mul(b, b));
  }
}

// One at a time, in double precision.
template <Metric metric, class T>
void add_singly(const T* left, const T* right, size_t count, Sums& sums) {
  for (size_t i = 0; i < count; ++i) {
    const double a = left[i];
    const double b = right[i];
    if constexpr (metric == Metric::Euclidean || metric == Metric::Taxicab) {
      sums[0] += metric == Metric::Euclidean ? (a - b) * (a - b) : std::abs(a - b);
    } else {
      sums = {sums[0] + (a * b), sums[1] + (a * a), sums[2] + (b * b)};
    }
  }
}

template <class T, size_t count>
HWY_INLINE double add_pairwise(const std::array<T, count>& values) {
  if constexpr (count == 2) {
    return double{values[0]} + values[1];
  } else {
    std::array<T, count / 2> halves;
    for (size_t i = 0; i < count / 2; ++i) {
      halves[i] = values[i] + values[i + (count / 2)];
    }
    return add_pairwise(halves);
  }
}

// Keeps two cache lines of partial sums, whatever the width of the registers.
template <Metric metric, class T>
Sums sum_terms(const T* left, const T* right, size_t dimensions) {
  constexpr size_t line = 64 / sizeof(T);
  constexpr hn::CappedTag<T, line> tag;
  constexpr size_t lanes = hn::MaxLanes(tag);
  constexpr size_t per_line = line / lanes;
  const size_t whole = dimensions - (dimensions % (2 * line));
  std::array<std::array<hn::Vec<decltype(tag)>, 2 * per_line>, 3> running{};
  for (size_t i = 0; i < whole; i += 2 * line) {
#pragma GCC unroll 8
    for (size_t part = 0; part < 2 * per_line; ++part) {
      add_terms<metric>(hn::LoadU(tag, left + i + (part * lanes)),
                        hn::LoadU(tag, right + i + (part * lanes)), running[0][part],
                        running[1][part], running[2][part]);
    }
  }
  std::array<std::array<T, line>, 3> partial;
#pragma GCC unroll 3
  for (size_t i = 0; i < (metric == Metric::Cosine ? 3 : 1); ++i) {
#pragma GCC unroll 4
    for (size_t part = 0; part < per_line; ++part) {
      hn::StoreU(hn::Add(running[i][part], running[i][part + per_line]), tag,
                 &partial[i][part * lanes]);
    }
  }
  Sums sums{};
  bool in_range = true;
  for (size_t i = 0; i < (metric == Metric::Cosine ? 3 : 1); ++i) {
    sums[i] = add_pairwise(partial[i]);
    in_range = in_range && std::abs(sums[i]) > 1e-30 && std::isfinite(sums[i]);
  }
  // Products of floats can overflow, or vanish, where those of doubles do not.
  const size_t done = in_range ? whole : 0;
  sums = in_range ? sums : Sums{};
  add_singly<metric>(left + done, right + done, dimensions - done, sums);
  return sums;
}

template <class T>
double measure(Metric metric, const T* left, const T* right, size_t dimensions) {
  switch (metric) {
    case Metric::Euclidean:
      return std::sqrt(sum_terms<Metric::Euclidean>(left, right, dimensions)[0]);
    case Metric::NegativeDot:
      return -sum_terms<Metric::NegativeDot>(left, right, dimensions)[0];
    case Metric::Taxicab:
      return sum_terms<Metric::Taxicab>(left, right, dimensions)[0];
    case Metric::Cosine:
      break;
  }
  const Sums sums = sum_terms<Metric::Cosine>(left, right, dimensions);
  return 1 - std::clamp(sums[0] / std::sqrt(sums[1] * sums[2]), -1.0, 1.0);
}

double measure_floats(Metric metric, const float* left, const float* right, size_t dimensions) {
  return measure(metric, left, right, dimensions);
}

double measure_doubles(Metric metric, const double* left, const double* right, size_t dimensions) {
  return measure(metric, left, right, dimensions);
}

}  // namespace
}  // namespace trawl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl {

HWY_EXPORT(measure_floats);
HWY_EXPORT(measure_doubles);

double distance(Metric metric, const float* left, const float* right, size_t dimensions) {
  return HWY_DYNAMIC_DISPATCH(measure_floats)(metric, left, right, dimensions);
}

double distance(Metric metric, const double* left, const double* right, size_t dimensions) {
  return HWY_DYNAMIC_DISPATCH(measure_doubles)(metric, left, right, dimensions);
}

}  // namespace trawl
#endif
