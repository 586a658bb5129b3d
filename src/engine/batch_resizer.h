// Cuts and joins a result's batches to the size that its reader has asked for.

#pragma once

#include <functional>
#include <optional>

#include "column/vector.h"
#include "trawl/steps.h"

namespace trawl {

class BatchResizer {
 public:
  using Source = std::function<std::optional<Batch>()>;

  // Joined batches are charged to `account`.
  BatchResizer(size_t rows, BatchSize size, AccountPtr account)
      : rows_(rows), size_(size), account_(std::move(account)) {}

  // Empty at the end. Once `source` has given nothing, it is not called again.
  std::optional<Batch> next(const Source& source);

 private:
  // Rows that lie in one batch of the source.
  std::optional<Batch> next_run(size_t most_rows, const Source& source);

  size_t rows_;
  BatchSize size_;
  AccountPtr account_;
  // Absent once the source has ended.
  std::optional<Batch> current_ = Batch();
  size_t rows_given_ = 0;
};

}  // namespace trawl
