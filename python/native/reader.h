// A statement's result on its way to Python, as tuples or as an Arrow stream.

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "python/native/arrow_capsule.h"
#include "python/native/rows.h"
#include "trawl/result.h"

namespace trawl::python {

// The batches that have not been read yet. It needs no lock.
struct Backlog {
  explicit Backlog(Result source) : result(std::move(source)) {}

  // Computes one more batch, or returns false at the end.
  bool pull();

  Result result;
  std::deque<Owned<ArrowArray>> batches;
  int64_t rows_read_of_first = 0;
  bool has_ended = false;
};

// Takes the lock off to destroy a backlog, since that stops a query.
struct BacklogDeleter {
  void operator()(Backlog* backlog) const;
};

// Call every method with Python's lock held. One that is called while another thread is in the
// middle of reading fails.
class Reader {
 public:
  explicit Reader(Result result);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  const std::vector<ResultColumn>& columns() const { return columns_; }
  std::optional<uint64_t> rows_affected() const { return rows_affected_; }

  // Computes the first batch, so that the query is under way and most errors have shown.
  void start();
  // Computes all the batches.
  void finish();

  // The next `limit` rows as tuples, or all that are left.
  nb::list fetch(std::optional<size_t> limit);
  // All the rows of a result that has not been fetched from. They stay unread.
  nb::list peek();
  // The next batch of a result that has not been fetched from, as the capsules of its schema and
  // its array. None at the end.
  nb::object take_batch();
  // Hands over the unread rows, after which the reader has nothing to give.
  nb::capsule take_stream();

 private:
  class Turn;

  bool pull();
  const RowConverter& converter();

  std::vector<ResultColumn> columns_;
  std::optional<uint64_t> rows_affected_;
  std::unique_ptr<Backlog, BacklogDeleter> backlog_;
  std::optional<RowConverter> converter_;
  bool is_in_use_ = false;
  bool was_fetched_to_end_ = false;
};

}  // namespace trawl::python
