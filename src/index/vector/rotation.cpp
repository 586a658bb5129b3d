// Each of three rounds permutes the dimensions, flips some signs, and applies the 16-point Hadamard
// transform to each sixteen. A step is the place that a number comes from, with the sign to give it
// in its top bit.

#include "index/vector/rotation.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "base/vectorize.h"
#include "index/sections.h"

namespace trawl::indexing {
namespace {

constexpr size_t rounds = 3;
constexpr size_t group = 16;
constexpr uint32_t sign_bit = uint32_t{1} << 31U;

// A group's members lie a sixteenth of the vector apart, so each butterfly is a long run.
TRAWL_VECTORIZED void apply_round(const uint32_t* steps, const float* __restrict from,
                                  float* __restrict to, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const auto bits = std::bit_cast<uint32_t>(from[steps[i] & ~sign_bit]);
    to[i] = std::bit_cast<float>(bits ^ (steps[i] & sign_bit)) * 0.25F;
  }
  for (size_t half = size / 2; half >= size / group; half /= 2) {
    for (size_t first = 0; first < size; first += 2 * half) {
      float* __restrict low = to + first;
      float* __restrict high = low + half;
      for (size_t i = 0; i < half; ++i) {
        const float sum = low[i] + high[i];
        high[i] = low[i] - high[i];
        low[i] = sum;
      }
    }
  }
}

}  // namespace

size_t rotated_dimensions(size_t dimensions) {
  return std::max<size_t>(64, (dimensions + group - 1) / group * group);
}

size_t Rotation::step_count(size_t dimensions) {
  return rounds * rotated_dimensions(dimensions);
}

std::vector<uint32_t> Rotation::make_steps(size_t dimensions) {
  const size_t size = rotated_dimensions(dimensions);
  std::mt19937_64 random(dimensions);
  std::vector<uint32_t> steps(rounds * size);
  for (size_t round = 0; round < rounds; ++round) {
    const std::span<uint32_t> places = std::span(steps).subspan(round * size, size);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::shuffle(places, random);
    for (uint32_t& place : places) {
      place |= static_cast<uint32_t>(random()) & sign_bit;
    }
  }
  return steps;
}

Rotation::Rotation(std::span<const uint32_t> steps, size_t dimensions)
    : steps_(steps), dimensions_(dimensions), size_(rotated_dimensions(dimensions)) {
  require_sound(steps.size() == rounds * size_ && std::ranges::all_of(steps, [&](uint32_t step) {
                  return (step & ~sign_bit) < size_;
                }));
}

void Rotation::apply(const float* vector, float* rotated) const {
  static_assert(rounds % 2 == 1, "the last round writes the first half");
  float* from = rotated + size_;
  float* to = rotated;
  std::fill(std::copy_n(vector, dimensions_, from), from + size_, 0.0F);
  for (size_t round = 0; round < rounds; ++round) {
    apply_round(&steps_[round * size_], from, to, size_);
    std::swap(from, to);
  }
}

}  // namespace trawl::indexing
