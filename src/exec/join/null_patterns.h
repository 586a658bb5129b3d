// Sorts the rows that can match by which of their membership operands are NULL.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exec/join/row_set.h"

namespace trawl::join {

// Bit i is set where operand i is NULL.
using NullPattern = uint64_t;

class PatternRows {
 public:
  PatternRows(NullPattern pattern, Array<Row> rows)
      : pattern_(pattern), listed_(std::move(rows)), rows_(listed_.first(listed_.size())) {}
  // Rows 0 to `size`, with no NULLs.
  explicit PatternRows(size_t size) : rows_(size) {}

  NullPattern pattern() const { return pattern_; }
  RowSet rows() const { return rows_; }

 private:
  NullPattern pattern_ = 0;
  Array<Row> listed_;
  RowSet rows_;
};

// Only the rows for which `eligible` is true, if it is given. No result is empty, and those with
// the most NULLs come first, as they match the most.
std::vector<PatternRows> split_by_null_pattern(std::span<const Vector> operands,
                                               const Vector* eligible, size_t size,
                                               const AccountPtr& account);

}  // namespace trawl::join
