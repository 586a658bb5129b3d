// Late materialization for any format: answers a ScanRequest while reading as little as it can.
//
// Rows are taken a window at a time. Each filter step reads the columns that it names, for the rows
// still alive, and the other columns are read for the survivors only. The fewer rows survive, the
// wider the window grows, so that batches stay full. A window that is read eagerly has all its
// columns decoded before any filter runs; RowFilter says which windows are.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plan/table_source.h"
#include "storage/scan/row_filter.h"
#include "storage/scan/row_set.h"

namespace trawl {

// The columns of some stored rows, numbered as in ScanRequest::columns.
class ColumnSupplier {
 public:
  virtual ~ColumnSupplier() = default;

  // A vector of `rows.size` values, at least one, in any encoding. For each column, every call
  // asks for rows that lie behind those of the call before.
  virtual Vector read(size_t column, const RowSet& rows) = 0;

  // Roughly how many bytes must be decoded for a row of the column.
  virtual double row_bytes(size_t /*column*/) const { return 0; }

  // The dictionary that read() will give codes into, if it is certain to hold the value of every
  // row, NULL included. Else null. It is never empty.
  virtual std::shared_ptr<const Vector> whole_dictionary(size_t /*column*/) { return nullptr; }
};

struct ScanCounters {
  // The rows that filters were run on.
  uint64_t rows_filtered = 0;
  uint64_t rows_read_eagerly = 0;
};

class FilterStep;
class FilterSteps;
class ZoneFilter;

// One per cursor. What it learns about the filters carries over from one run of rows to the next.
class SelectiveScan {
 public:
  // `request` and `context` outlive the scan.
  SelectiveScan(const ScanRequest& request, const QueryContext& context,
                RowFilter mode = RowFilter::On);
  ~SelectiveScan();

  // Turns to `count` rows of `supplier`, from row `first` on. `proven` is empty, or tells for each
  // of the request's filters whether it is known to hold for all these rows. `zones` is null, or
  // made for the same rows.
  void start(ColumnSupplier& supplier, int64_t first, size_t count,
             const std::vector<bool>& proven = {}, ZoneFilter* zones = nullptr);

  // The output columns of the next rows that pass, at least one; empty at the end.
  std::optional<Batch> next();

  // The filters in their present order, with the share of rows that each let through.
  std::string describe_filters(const std::vector<std::string>& column_names) const;
  // Whether a dictionary showed that none of the rows given to start() pass.
  bool is_ruled_out() const { return is_ruled_out_; }
  const ScanCounters& counters() const { return counters_; }

 private:
  // A column that the filters have read in this window.
  struct Held {
    Vector values;
    bool is_read = false;
    // Whether `values` has every row of the window, or the live ones alone.
    bool is_whole_window = false;
    size_t remaining_uses = 0;
  };

  bool should_read_eagerly() const;
  void choose_window(size_t largest);
  void filter_window();
  bool dictionary_rules_out(FilterStep& step);
  void run_step(FilterStep& step);
  bool dictionary_pays(const Vector& dictionary) const;
  Vector& live_values(size_t column);
  void keep(Rows passed);
  RowSet live_rows() const;
  Batch read_output(size_t count);

  const ScanRequest& request_;
  const QueryContext& context_;
  RowFilter mode_;
  std::unique_ptr<FilterSteps> steps_;
  ScanCounters counters_;

  ColumnSupplier* supplier_ = nullptr;
  ZoneFilter* zones_ = nullptr;
  int64_t end_ = 0;
  // The steps that have had their look at a whole dictionary.
  std::vector<const FilterStep*> tried_steps_;
  bool is_ruled_out_ = false;
  size_t largest_batch_ = 0;
  size_t largest_window_ = 0;
  size_t largest_eager_window_ = 0;
  // Whether the filters read most of the bytes, which leaves little to put off.
  bool is_narrow_ = false;
  double survival_ = 1;
  uint64_t returned_ = 0;

  int64_t window_start_ = 0;
  size_t window_size_ = 0;
  // Offsets into the window. Not filled while every row is alive.
  Array<Row> live_;
  size_t live_count_ = 0;
  size_t emitted_ = 0;
  std::vector<Held> held_;
  // For each output column, the dictionary that the last batches came with.
  std::vector<std::shared_ptr<const Vector>> passed_on_;
};

}  // namespace trawl
