#include "storage/memory/column_summary.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "column/hashing.h"

namespace trawl {

ColumnSummary::ColumnSummary(const Vector& flat) : rows_(flat.size()), bytes_(flat.byte_size()) {
  if (flat.validity() != nullptr) {
    nulls_ = std::count(flat.validity(), flat.validity() + rows_, 0);
  }
  if (nulls_ < rows_ && !flat.type().is_nested()) {
    find_bounds(flat);
    sketch_values(flat);
  }
}

void ColumnSummary::find_bounds(const Vector& flat) {
  const uint8_t* validity = flat.validity();
  size_t least = validity == nullptr ? 0 : std::find(validity, validity + rows_, 1) - validity;
  size_t greatest = least;
  visit_scalar_type(flat.type().physical(), [&]<class T>() {
    const T* values = flat.values<T>();
    for (size_t row = least; row < rows_; ++row) {
      if (validity == nullptr || validity[row] != 0) {
        least = sql_less(values[row], values[least]) ? row : least;
        greatest = sql_less(values[greatest], values[row]) ? row : greatest;
      }
    }
  });
  min_ = flat.value(least);
  max_ = flat.value(greatest);
}

void ColumnSummary::sketch_values(const Vector& flat) {
  Array<uint64_t> hashes(rows_);
  hash_rows({&flat, 1}, rows_, hashes.data());
  for (const uint64_t row_hash : hashes) {
    if (row_hash != null_hash) {
      // One round spreads consecutive integers more evenly than chance, which the estimate assumes.
      const uint64_t hash = hash_word(row_hash);
      uint8_t& longest_run = registers_[hash >> (64 - register_bits)];
      longest_run =
          std::max<uint8_t>(longest_run, std::countl_zero((hash << register_bits) | 1U) + 1);
    }
  }
}

void ColumnSummary::merge(const ColumnSummary& other) {
  rows_ += other.rows_;
  nulls_ += other.nulls_;
  bytes_ += other.bytes_;
  if (other.min_.is_null()) {
    return;
  }
  if (min_.is_null() || compare_values(other.min_, min_) < 0) {
    min_ = other.min_;
  }
  if (max_.is_null() || compare_values(other.max_, max_) > 0) {
    max_ = other.max_;
  }
  std::ranges::transform(registers_, other.registers_, registers_.begin(), std::ranges::max);
}

double ColumnSummary::distinct_values() const {
  const auto size = static_cast<double>(registers_.size());
  double sum = 0;
  for (const uint8_t run : registers_) {
    sum += 1 / static_cast<double>(uint64_t{1} << run);
  }
  double estimate = 0.7213 / (1 + (1.079 / size)) * size * size / sum;
  // While some registers are empty, their number says more.
  const auto empty = static_cast<double>(std::ranges::count(registers_, 0));
  if (estimate <= 2.5 * size && empty > 0) {
    estimate = size * std::log(size / empty);
  }
  return std::clamp(std::round(estimate), 1.0, static_cast<double>(rows_ - nulls_));
}

ColumnStatistics ColumnSummary::statistics() const {
  ColumnStatistics statistics{min_, max_};
  if (rows_ > 0) {
    statistics.null_fraction = static_cast<double>(nulls_) / static_cast<double>(rows_);
    statistics.average_size = static_cast<double>(bytes_) / static_cast<double>(rows_);
  }
  if (!min_.is_null()) {
    statistics.distinct_values = distinct_values();
  }
  return statistics;
}

}  // namespace trawl
