// A scan's filters, cut into steps that run in the order that measurement finds cheapest.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/evaluator.h"
#include "plan/table_source.h"

namespace trawl {

// One run-time filter, one filter that can fail, or all other filters on one set of columns.
class FilterStep {
 public:
  // `filters` are positions in `request.filters`, ascending.
  FilterStep(const ScanRequest& request, std::vector<size_t> filters, const QueryContext& context);
  FilterStep(const ScanRequest& request, const ScanRequest::ColumnFilter& filter);

  // Positions in `request.columns`.
  std::span<const size_t> columns() const { return columns_; }
  std::span<const size_t> filters() const { return filters_; }

  // A guarded step sees only the rows that passed all filters written before it, and so never a
  // dictionary's entries.
  bool is_guarded() const { return is_guarded_; }
  bool has_tested(const Vector& dictionary) const { return dictionary_.get() == &dictionary; }

  // The rows of `input` that pass, valid until the next call. If the one column of an unguarded
  // step is dictionary-coded, the test runs once per entry.
  Rows select(const Batch& input);

  // For an unguarded step on one column: whether no entry passes. If so, that counts as having
  // removed `rows`. Batches that come with this dictionary reuse the verdicts.
  bool rules_out(const std::shared_ptr<const Vector>& dictionary, size_t rows);

  // Called once per window. A run-time filter that removes little rests, for longer each time, and
  // is then tried again, since it may have grown stricter.
  bool takes_turn();

  // The expected cost of removing a row, given that of reading the step's columns for one.
  double rank(double read_nanoseconds) const;
  std::string describe(const std::vector<std::string>& column_names) const;

 private:
  Rows test(const Batch& input);
  void test_entries(const std::shared_ptr<const Vector>& dictionary);
  Rows test_codes(const Batch& input);
  void record(size_t rows, size_t passed, int64_t nanoseconds);

  std::vector<size_t> columns_;
  std::vector<size_t> filters_;
  bool is_guarded_ = false;
  std::optional<Predicate> predicate_;
  std::shared_ptr<const RuntimeFilter> runtime_filter_;
  Array<Row> selected_;

  std::shared_ptr<const Vector> dictionary_;
  Array<uint8_t> verdicts_;
  size_t passing_entries_ = 0;

  // These three fade, to follow data that changes along the table.
  double recent_rows_ = 0;
  double recent_passed_ = 0;
  double recent_nanoseconds_ = 0;
  uint64_t total_rows_ = 0;
  uint64_t total_passed_ = 0;
  size_t rest_left_ = 0;
  size_t next_rest_ = 1;
};

class FilterSteps {
 public:
  FilterSteps(const ScanRequest& request, const QueryContext& context);

  // `proven` is as for SelectiveScan::start(), and `row_bytes` has an entry per column.
  void prepare(const std::vector<bool>& proven, std::vector<double> row_bytes);

  // The widest row that a step reads.
  double filtered_bytes(std::span<const double> row_bytes) const;

  // The steps to run on the next window, in order. Valid until the next call.
  std::span<FilterStep* const> plan_window();

  std::string describe(const std::vector<std::string>& column_names) const;

 private:
  std::vector<FilterStep> steps_;
  std::vector<double> row_bytes_;
  std::vector<FilterStep*> unproven_;
  std::vector<FilterStep*> waiting_;
  std::vector<FilterStep*> order_;
};

// The position of a column in `request.columns`.
size_t position_of(const ScanRequest& request, ColumnId column);

}  // namespace trawl
