// A panel is cut into strips of 32 vectors. Each half of a strip is stored dimension by dimension,
// a cache line for each, so narrow registers too read memory in order. The kernel keeps a tile of
// products in registers: two registers of a strip, by as many rows as fit.
//
// Highway compiles the first part of this file once for each instruction set.

#include "function/dot_products.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/dot_products.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t strip_width = 32;
constexpr size_t half_width = strip_width / 2;
constexpr hn::CappedTag<float, half_width> floats;
using Floats = hn::Vec<decltype(floats)>;
// AVX-512 has twice the registers. With fewer than ten sums, each would wait for its last addition.
constexpr size_t tile_rows = HWY_TARGET <= HWY_AVX3 ? 8 : 6;

// Where in a strip a vector's first number is.
constexpr size_t start_of(size_t lane, size_t dimensions) {
  return (lane / half_width * half_width * dimensions) + (lane % half_width);
}

template <size_t... row>
HWY_INLINE void multiply_tile(const float* const* rows, const float* strip, size_t dimensions,
                              float* products, size_t stride, std::index_sequence<row...> /*all*/) {
  const size_t lanes = hn::Lanes(floats);
  const size_t to_second = start_of(lanes, dimensions);
  const std::array<const float*, sizeof...(row)> values{rows[row]...};
  std::array<Floats, sizeof...(row)> low{(static_cast<void>(row), hn::Zero(floats))...};
  std::array<Floats, sizeof...(row)> high = low;
  for (size_t i = 0; i < dimensions; ++i, strip += half_width) {
    const Floats first = hn::Load(floats, strip);
    const Floats second = hn::Load(floats, strip + to_second);
    ((low[row] = hn::MulAdd(hn::Set(floats, values[row][i]), first, low[row]),
      high[row] = hn::MulAdd(hn::Set(floats, values[row][i]), second, high[row])),
     ...);
  }
  ((hn::StoreU(low[row], floats, products + (row * stride)),
    hn::StoreU(high[row], floats, products + (row * stride) + lanes)),
   ...);
}

void multiply_strip(std::span<const float* const> rows, const float* strip, size_t dimensions,
                    float* products, size_t stride) {
  for (size_t lane = 0; lane < strip_width; lane += 2 * hn::Lanes(floats)) {
    const float* start = strip + start_of(lane, dimensions);
    size_t row = 0;
    for (; row + tile_rows <= rows.size(); row += tile_rows) {
      multiply_tile(&rows[row], start, dimensions, products + (row * stride) + lane, stride,
                    std::make_index_sequence<tile_rows>());
    }
    for (; row + 4 <= rows.size(); row += 4) {
      multiply_tile(&rows[row], start, dimensions, products + (row * stride) + lane, stride,
                    std::make_index_sequence<4>());
    }
    for (; row < rows.size(); ++row) {
      multiply_tile(&rows[row], start, dimensions, products + (row * stride) + lane, stride,
                    std::make_index_sequence<1>());
    }
  }
}

}  // namespace
}  // namespace trawl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl {

using HWY_NAMESPACE::half_width;
using HWY_NAMESPACE::strip_width;

HWY_EXPORT(multiply_strip);

VectorPanel::VectorPanel(std::span<const float* const> vectors, size_t dimensions,
                         AccountPtr account)
    : size_(vectors.size()),
      stride_((size_ + strip_width - 1) / strip_width * strip_width),
      dimensions_(dimensions),
      strips_(stride_ * dimensions, std::move(account)) {
  float* next = strips_.data();
  for (size_t first = 0; first < stride_; first += half_width) {
    const size_t count = std::min(half_width, size_ - std::min(first, size_));
    for (size_t i = 0; i < dimensions; ++i, next += half_width) {
      for (size_t lane = 0; lane < count; ++lane) {
        next[lane] = vectors[first + lane][i];
      }
      std::fill(next + count, next + half_width, 0.0F);
    }
  }
}

void VectorPanel::multiply(std::span<const float* const> rows, float* products) const {
  for (size_t first = 0; first < size_; first += strip_width) {
    HWY_DYNAMIC_DISPATCH(multiply_strip)
    (rows, strips_.data() + (first * dimensions_), dimensions_, products + first, stride_);
  }
}

}  // namespace trawl
#endif
