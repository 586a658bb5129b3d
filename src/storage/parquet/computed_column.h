// A column that a table format derives from a file's own columns and its rows' positions.

#pragma once

#include <span>
#include <vector>

#include "plan/table_source.h"
#include "storage/parquet/file_schema.h"
#include "storage/scan/row_set.h"

namespace trawl::pq {

// Thread-safe. Positions count from the start of the file, and there is at least one.
class ComputedColumn {
 public:
  explicit ComputedColumn(std::vector<const FileColumn*> inputs = {})
      : inputs_(std::move(inputs)) {}
  virtual ~ComputedColumn() = default;

  std::span<const FileColumn* const> inputs() const { return inputs_; }

  // The inputs have the file's types, and any encoding.
  virtual Vector compute(std::span<const Vector> inputs, const RowSet& positions,
                         const QueryContext& context) const = 0;

  // What is certain of a range of rows, given that of each input.
  virtual ValueRange range(std::span<const ValueRange> /*inputs*/,
                           const RowSet& /*positions*/) const {
    return {};
  }

 private:
  std::vector<const FileColumn*> inputs_;
};

}  // namespace trawl::pq
