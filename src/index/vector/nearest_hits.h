// The nearest rows so far, and how near a further one must be.

#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "index/vector/vector_segment.h"
#include "plan/vector_measure.h"

namespace trawl::indexing {

// Whether rows that tie with the last are all kept, or only those with the lowest addresses.
enum class TiedRows : uint8_t { KeepFirst, KeepAll };

// The values of a measure that are wanted, both ends included.
struct ValueBounds {
  double least = -INFINITY;
  double most = INFINITY;

  bool is_open() const { return least == -INFINITY && most == INFINITY; }
};

struct NearestGoal {
  VectorMeasure measure;
  size_t count = 0;
  TiedRows ties = TiedRows::KeepFirst;
  // 0 leaves each to the index.
  size_t nprobes = 0;
  size_t refine_factor = 0;

  bool operator==(const NearestGoal&) const = default;
};

struct NearHit {
  double cost = 0;
  int64_t row = 0;
  // Where its vector is, or one of them.
  const VectorSegment* segment = nullptr;
  Slot slot = 0;
};

class NearestHits {
 public:
  // The goal's count is at least 1.
  NearestHits(const NearestGoal& goal, ValueBounds bounds);

  bool is_full() const { return heap_.size() == count_; }
  bool is_bounded() const { return !bounds_.is_open(); }
  // A row of a greater cost cannot get in, nor one below the floor.
  double limit() const { return is_full() ? heap_.front().cost : ceiling_; }
  double floor() const { return floor_; }

  // Whether it got in, and not merely as a tie.
  bool offer(const NearHit& hit);

  // Nearest first, and then by address.
  std::vector<NearHit> finish() &&;

 private:
  VectorMeasure measure_;
  size_t count_;
  TiedRows ties_;
  ValueBounds bounds_;
  double floor_;
  double ceiling_;
  // The farthest is on top.
  std::vector<NearHit> heap_;
  std::vector<NearHit> tied_;
};

}  // namespace trawl::indexing
