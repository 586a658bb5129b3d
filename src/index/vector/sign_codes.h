// One bit for each dimension of a vector, and what these bits say of its distance to a query, after
// Gao and Long, "RaBitQ: Quantizing High-Dimensional Vectors with a Theoretical Error Bound".
//
// All vectors here are rotated. A vector x is coded by the signs s of its residual r = x - c from a
// centroid. For any y, the dot product r.y is estimated without bias by f (s.y), where
// f = |r|^2 / |r|_1, and the error has a standard deviation of about 0.6 f |y|. So for a query q
//
//   |q - x|^2  =  |q - c|^2  +  |r|^2 + 2f (s.c)  -  2f (s.q)        with y = q - c
//   -q.x       =  -q.c       +  0                 -   f (s.q)        with y = q
//                 base          offset               weight
//
// Only s.q depends on both sides. It is summed from tables, four dimensions at a time.
//
// A *block* holds 64 codes. Each line of 64 bytes has eight dimensions, a byte for each vector: the
// first 32 vectors in the even bytes and the others in the odd ones. Then come 64 offsets and 64
// weights, as floats.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace trawl::indexing {

inline constexpr size_t block_codes = 64;

constexpr size_t block_bytes(size_t dimensions) {
  return block_codes * ((dimensions / 8) + (2 * sizeof(float)));
}
constexpr size_t blocks_for(size_t codes) {
  return (codes + block_codes - 1) / block_codes;
}

// Which of the two formulas.
enum class CodedCost : uint8_t { SquaredDistance, NegativeDot };

// Writes code number `place` of a block.
void write_code(std::span<const float> residual, const float* centroid, CodedCost cost,
                std::byte* block, size_t place);
inline float weight_of(const std::byte* block, size_t dimensions, size_t place) {
  return (reinterpret_cast<const float*>(block + block_bytes(dimensions)) - block_codes)[place];
}

// One query's tables.
class CodeScanner {
 public:
  explicit CodeScanner(std::span<const float> query);

  // The standard deviation of an estimate, for each unit of its weight. `spread` is |y|^2.
  float deviation(float spread) const;

  // Writes for each code of a block: offset - weight * (s.q + margin). Returns a bit for each that
  // is at most `limit`. Meanwhile it has the block `next` fetched.
  uint64_t estimate(const std::byte* block, float margin, float limit, float* estimates,
                    const std::byte* next) const;

 private:
  size_t dimensions_;
  Array<uint8_t> tables_;
  // s.q is about step_ * (the sum of the entries) + least_.
  float step_ = 0;
  float least_ = 0;
};

// Writes the places of the values in (above, up_to], and returns their number. 64 bytes after the
// values may be read.
size_t select_between(std::span<const float> values, float above, float up_to, uint32_t* places);

}  // namespace trawl::indexing
