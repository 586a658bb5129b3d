// What the planner and the executor know of a table, whatever stores it.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/query_context.h"
#include "column/value.h"
#include "expr/expr.h"
#include "plan/batch_source.h"

namespace trawl {

// Estimates, for choosing among plans. No answer may depend on them.
struct ColumnStatistics {
  // NULL where unknown.
  Value min;
  Value max;
  std::optional<double> null_fraction;
  std::optional<double> distinct_values;
  // Bytes per value, for text and lists.
  std::optional<double> average_size;
};

// What is certain of some rows of a column.
struct ValueRange {
  // Bounds of the values that are not NULL, in SQL's order (so NaN is the greatest). NULL where
  // there is no bound.
  Value min;
  Value max;
  bool may_have_nulls = true;
  bool may_have_values = true;
};

// A test on one column that an operator above a scan learns while the query runs: the keys of a
// join, the threshold of a top-k. A scan may drop the rows that fail it, and need not. It never
// raises, and may only grow stricter with time. Thread-safe.
class RuntimeFilter {
 public:
  virtual ~RuntimeFilter() = default;

  // Writes the rows that pass, ascending, and returns their number. `values` has any encoding;
  // `selected` is an Array's memory with room for all rows.
  virtual size_t select(const Vector& values, Row* selected) const = 0;
  // False only if no row within `range` passes.
  virtual bool may_pass(const ValueRange& range) const = 0;
  virtual std::string describe() const = 0;
};

struct ScanRequest {
  struct Column {
    ColumnId id;
    // The index in the source's schema.
    size_t field;
  };
  struct ColumnFilter {
    ColumnId column;
    std::shared_ptr<const RuntimeFilter> filter;
  };

  // Batches hold the first `output_count` of these. The rest are for the filters alone.
  std::vector<Column> columns;
  size_t output_count = 0;
  // The scan returns exactly the rows for which all are true. It picks their order, except that
  // one that can fail sees only rows that passed all those before it.
  std::vector<Expr> filters;
  std::vector<ColumnFilter> runtime_filters;
  // The reader will stop after this many rows, so reading ahead is waste.
  std::optional<uint64_t> limit;
};

// Reads some fields of rows whose addresses a scan gave. One thread calls it, and it uses them all.
class RowFetcher {
 public:
  virtual ~RowFetcher() = default;

  // One row for each address, in flat batches of any size that are charged to the query. The
  // addresses strictly ascend. Throws if the rows are no longer those that the scan saw.
  virtual std::vector<Batch> fetch(std::span<const int64_t> addresses) = 0;

  // Roughly what a fetched row takes in memory.
  virtual double row_bytes() const = 0;
  // For EXPLAIN ANALYZE, over all calls.
  virtual Details details() const = 0;
};

// One snapshot of a table. Immutable and thread-safe; it may be scanned many times.
class TableSource {
 public:
  virtual ~TableSource() = default;

  // For EXPLAIN: a table's name, or a path.
  virtual std::string describe() const = 0;

  virtual const Schema& schema() const = 0;
  // The schema ends with this many metadata columns, which `*` leaves out.
  virtual size_t hidden_field_count() const { return 0; }

  // Neither does any I/O.
  virtual std::optional<double> estimated_rows() const = 0;
  virtual ColumnStatistics statistics(size_t field) const = 0;

  // The result does not outlive this source or the context.
  virtual std::unique_ptr<BatchSource> scan(ScanRequest request,
                                            const QueryContext& context) const = 0;

  // The BIGINT field that holds each row's address, if fetching rows late can save work.
  virtual std::optional<size_t> address_field() const { return std::nullopt; }
  // Null unless there is such a field. The result does not outlive this source or the context.
  virtual std::unique_ptr<RowFetcher> open_fetcher(std::span<const size_t> /*fields*/,
                                                   const QueryContext& /*context*/) const {
    return nullptr;
  }
};

using TableSourcePtr = std::shared_ptr<const TableSource>;

}  // namespace trawl
