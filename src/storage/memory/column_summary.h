#pragma once

#include <array>
#include <cstdint>

#include "plan/table_source.h"

namespace trawl {

// What the planner wants to know of a column, in a form that adds up over its pieces.
class ColumnSummary {
 public:
  ColumnSummary() = default;
  explicit ColumnSummary(const Vector& flat);

  void merge(const ColumnSummary& other);
  ColumnStatistics statistics() const;

 private:
  // A HyperLogLog sketch with 2^10 registers, which errs by about 3%.
  static constexpr unsigned register_bits = 10;

  void find_bounds(const Vector& flat);
  void sketch_values(const Vector& flat);
  double distinct_values() const;

  size_t rows_ = 0;
  size_t nulls_ = 0;
  size_t bytes_ = 0;
  Value min_;
  Value max_;
  std::array<uint8_t, 1U << register_bits> registers_{};
};

}  // namespace trawl
