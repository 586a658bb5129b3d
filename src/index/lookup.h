// A predicate that indexes answer exactly, at any coverage.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "index/table_indexes.h"

namespace trawl::indexing {

// A row that is in neither set is one for which the predicate is NULL.
enum class Truth : uint8_t { True, False };

// What a search does with the rows that its index does not cover.
enum class UncoveredRows : uint8_t { Search, Skip };

// It belongs to one scan or one planning, and refers to its context and its TableIndexes.
class Lookup {
 public:
  virtual ~Lookup() = default;

  // The live rows for which the predicate has that value.
  virtual RowBitmap rows(Truth truth) = 0;

  // From the segments alone, in microseconds.
  virtual double estimated_rows(Truth truth) = 0;
  // For EXPLAIN and for warnings.
  virtual std::vector<const ColumnIndex*> indexes() const = 0;
};

// True for these rows, which are live, and false for none.
std::shared_ptr<Lookup> make_lookup(RowBitmap rows);

// The rows for which all are true. Empty if there are no lookups.
std::optional<RowBitmap> intersect(std::span<const std::shared_ptr<Lookup>> lookups);

}  // namespace trawl::indexing
