// Some or all rows of a batch, so that the usual case, all of them, needs no list.

#pragma once

#include <algorithm>
#include <cstddef>

#include "base/scheduler.h"
#include "column/vector.h"

namespace trawl::join {

class RowSet {
 public:
  // Rows 0 to `size`.
  explicit RowSet(size_t size) : size_(size) {}
  // Borrows `rows`, which ascend.
  explicit RowSet(Rows rows) : size_(rows.size()) {
    if (!rows.empty() && rows.back() != rows.size() - 1) {
      listed_ = rows.data();
    }
  }

  size_t size() const { return size_; }
  bool is_prefix() const { return listed_ == nullptr; }
  Row operator[](size_t index) const {
    return is_prefix() ? static_cast<Row>(index) : listed_[index];
  }

  // The values of `count` rows of this set, from its `first`.
  Vector read(const Vector& column, size_t first, size_t count) const {
    if (!is_prefix()) {
      return column.take({listed_ + first, count});
    }
    return count == column.size() ? column : column.slice(first, count);
  }
  Vector read(const Vector& column) const { return read(column, 0, size_); }

 private:
  const Row* listed_ = nullptr;
  size_t size_;
};

// The build side is worked on in chunks of this many rows, which fit a core's cache.
inline constexpr size_t chunk_rows = size_t{1} << 15U;

inline size_t count_chunks(size_t rows) {
  return ceil_divide(rows, chunk_rows);
}

// Calls `work(first, count)` for each chunk, on all threads.
template <class Work>
void for_each_chunk(const QueryContext& context, size_t rows, const Work& work) {
  parallel_for(context, count_chunks(rows), [&](size_t chunk) {
    context.cancellation->check();
    const size_t first = chunk * chunk_rows;
    work(first, std::min(chunk_rows, rows - first));
  });
}

}  // namespace trawl::join
