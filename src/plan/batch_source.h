// Rows for several threads, in morsels: pieces of work that one thread claims and reads whole.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "column/vector.h"

namespace trawl {

// One thread's reader.
class BatchCursor {
 public:
  virtual ~BatchCursor() = default;

  // Claims the next morsel, and returns its number; empty when none is left. The numbers give the
  // order of the rows. They ascend from 0 with no gaps, unless an OrderingFilter says otherwise.
  virtual std::optional<size_t> next_morsel() = 0;

  // The next rows of the claimed morsel, at least one; empty at its end. Batches own their memory.
  virtual std::optional<Batch> next_batch() = 0;
};

// Lines for EXPLAIN ANALYZE, such as {"row groups skipped", "12 of 49"}.
using Details = std::vector<std::pair<std::string, std::string>>;

// Thread-safe. It outlives its cursors.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  // How many cursors can be kept busy.
  virtual size_t max_cursors() const = 0;
  virtual std::unique_ptr<BatchCursor> open_cursor() = 0;

  // The share of the work that is done, from 0 to 1, where that is known.
  virtual std::optional<double> progress() const { return std::nullopt; }
  // Called once the cursors are destroyed.
  virtual Details details() const { return {}; }
};

}  // namespace trawl
