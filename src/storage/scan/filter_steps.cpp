#include "storage/scan/filter_steps.h"

#include <algorithm>
#include <utility>

#include "expr/column_set.h"
#include "storage/scan/code_kernels.h"

namespace trawl {
namespace {

constexpr double remembered_rows = 262'144;
// A run-time filter that lets more than this share through costs more than it saves.
constexpr double useless_pass_rate = 0.8;
constexpr size_t longest_rest = 64;
constexpr double nanoseconds_per_read = 0.3;
constexpr double nanoseconds_per_byte = 0.7;

bool needs_guard(const Expr& filter) {
  return filter.can_fail() || filter.is_volatile();
}

std::vector<std::vector<size_t>> group_filters(std::span<const Expr> filters) {
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < filters.size(); ++i) {
    const ColumnSet columns = referenced_columns(filters[i]);
    const auto group = std::ranges::find_if(groups, [&](const std::vector<size_t>& members) {
      const Expr& first = filters[members.front()];
      return !needs_guard(filters[i]) && !needs_guard(first) &&
             referenced_columns(first) == columns;
    });
    if (group == groups.end()) {
      groups.push_back({i});
    } else {
      group->push_back(i);
    }
  }
  return groups;
}

bool must_wait(const FilterStep& step, std::span<FilterStep* const> waiting) {
  return step.is_guarded() && std::ranges::any_of(waiting, [&](const FilterStep* other) {
           return !other->filters().empty() && other->filters().front() < step.filters().front();
         });
}

}  // namespace

size_t position_of(const ScanRequest& request, ColumnId column) {
  const auto found = std::ranges::find(request.columns, column, &ScanRequest::Column::id);
  check(found != request.columns.end(), "a scan reads the columns that its filters name");
  return found - request.columns.begin();
}

FilterStep::FilterStep(const ScanRequest& request, std::vector<size_t> filters,
                       const QueryContext& context)
    : filters_(std::move(filters)), is_guarded_(needs_guard(request.filters[filters_.front()])) {
  std::vector<Expr> conjuncts;
  for (const size_t filter : filters_) {
    conjuncts.push_back(request.filters[filter]);
  }
  std::vector<ColumnId> layout;
  for (const ColumnId column : referenced_columns(conjuncts)) {
    layout.push_back(column);
    columns_.push_back(position_of(request, column));
  }
  predicate_.emplace(conjuncts, layout, context);
}

FilterStep::FilterStep(const ScanRequest& request, const ScanRequest::ColumnFilter& filter)
    : columns_{position_of(request, filter.column)}, runtime_filter_(filter.filter) {}

Rows FilterStep::select(const Batch& input) {
  const int64_t start = monotonic_nanoseconds();
  const bool by_code = !is_guarded_ && columns_.size() == 1 && input.columns[0].is_dictionary();
  const Rows passed = by_code ? test_codes(input) : test(input);
  record(input.size, passed.size(), monotonic_nanoseconds() - start);
  return passed;
}

Rows FilterStep::test(const Batch& input) {
  if (predicate_) {
    return predicate_->select(input);
  }
  selected_.resize(input.size);
  return selected_.first(runtime_filter_->select(input.columns[0], selected_.data()));
}

bool FilterStep::rules_out(const std::shared_ptr<const Vector>& dictionary, size_t rows) {
  const int64_t start = monotonic_nanoseconds();
  test_entries(dictionary);
  recent_nanoseconds_ += static_cast<double>(monotonic_nanoseconds() - start);
  if (passing_entries_ == 0) {
    record(rows, 0, 0);
  }
  return passing_entries_ == 0;
}

void FilterStep::test_entries(const std::shared_ptr<const Vector>& dictionary) {
  if (dictionary_ == dictionary) {
    return;
  }
  const Rows passed = test({{*dictionary}, dictionary->size()});
  dictionary_ = dictionary;
  passing_entries_ = passed.size();
  verdicts_.assign(dictionary->size(), 0);
  for (const Row entry : passed) {
    verdicts_[entry] = 1;
  }
}

Rows FilterStep::test_codes(const Batch& input) {
  const Vector& column = input.columns[0];
  test_entries(column.dictionary());
  selected_.resize(input.size);
  return selected_.first(select_by_code({column.codes(), input.size}, verdicts_, selected_.data()));
}

void FilterStep::record(size_t rows, size_t passed, int64_t nanoseconds) {
  const double kept = recent_rows_ > remembered_rows ? 0.5 : 1;
  recent_rows_ = (recent_rows_ * kept) + static_cast<double>(rows);
  recent_passed_ = (recent_passed_ * kept) + static_cast<double>(passed);
  recent_nanoseconds_ = (recent_nanoseconds_ * kept) + static_cast<double>(nanoseconds);
  total_rows_ += rows;
  total_passed_ += passed;
  if (!runtime_filter_) {
    return;
  }
  if (static_cast<double>(passed) > useless_pass_rate * static_cast<double>(rows)) {
    rest_left_ = next_rest_ - 1;
    next_rest_ = std::min(2 * next_rest_, longest_rest);
    if (rest_left_ > 0 && total_rows_ == total_passed_) {
      dictionary_ = nullptr;  // Its verdicts may date from before the filter knew anything.
    }
  } else {
    next_rest_ = 1;
  }
}

bool FilterStep::takes_turn() {
  if (rest_left_ == 0) {
    return true;
  }
  --rest_left_;
  return false;
}

double FilterStep::rank(double read_nanoseconds) const {
  // Until it has seen rows, a step is taken to cost a nanosecond and to remove half.
  constexpr double prior_rows = 32;
  const double rows = recent_rows_ + prior_rows;
  const double removed = 1 - ((recent_passed_ + (prior_rows / 2)) / rows);
  return (read_nanoseconds + ((recent_nanoseconds_ + prior_rows) / rows)) / removed;
}

std::string FilterStep::describe(const std::vector<std::string>& column_names) const {
  std::string text;
  for (const size_t column : columns_) {
    text += (text.empty() ? "" : " & ") + column_names[column];
  }
  if (runtime_filter_) {
    text += next_rest_ == longest_rest ? " (run-time, off)" : " (run-time)";
  }
  const double share = static_cast<double>(total_passed_) / static_cast<double>(total_rows_);
  return total_rows_ == 0 ? text : fmt::format("{} {:.3g}%", text, 100 * share);
}

FilterSteps::FilterSteps(const ScanRequest& request, const QueryContext& context) {
  for (std::vector<size_t>& filters : group_filters(request.filters)) {
    steps_.emplace_back(request, std::move(filters), context);
  }
  for (const ScanRequest::ColumnFilter& filter : request.runtime_filters) {
    steps_.emplace_back(request, filter);
  }
}

void FilterSteps::prepare(const std::vector<bool>& proven, std::vector<double> row_bytes) {
  row_bytes_ = std::move(row_bytes);
  unproven_.clear();
  for (FilterStep& step : steps_) {
    if (proven.empty() || step.filters().empty() ||
        !std::ranges::all_of(step.filters(), [&](size_t filter) { return proven[filter]; })) {
      unproven_.push_back(&step);
    }
  }
}

double FilterSteps::filtered_bytes(std::span<const double> row_bytes) const {
  double widest = 0;
  for (const FilterStep& step : steps_) {
    for (const size_t column : step.columns()) {
      widest = std::max(widest, row_bytes[column]);
    }
  }
  return widest;
}

std::span<FilterStep* const> FilterSteps::plan_window() {
  waiting_.clear();
  std::ranges::copy_if(unproven_, std::back_inserter(waiting_), &FilterStep::takes_turn);
  order_.clear();
  const auto rank = [&](const FilterStep* step) {
    double read_nanoseconds = 0;
    for (const size_t column : step->columns()) {
      const bool is_read = std::ranges::any_of(order_, [&](const FilterStep* earlier) {
        return std::ranges::count(earlier->columns(), column) > 0;
      });
      read_nanoseconds +=
          is_read ? 0 : nanoseconds_per_read + (nanoseconds_per_byte * row_bytes_[column]);
    }
    return std::pair(must_wait(*step, waiting_), step->rank(read_nanoseconds));
  };
  while (!waiting_.empty()) {
    const auto best = std::ranges::min_element(waiting_, {}, rank);
    order_.push_back(*best);
    waiting_.erase(best);
  }
  return order_;
}

std::string FilterSteps::describe(const std::vector<std::string>& column_names) const {
  std::vector<const FilterStep*> steps(order_.begin(), order_.end());
  for (const FilterStep& step : steps_) {
    if (std::ranges::count(order_, &step) == 0) {
      steps.push_back(&step);
    }
  }
  std::string text;
  for (const FilterStep* step : steps) {
    text += (text.empty() ? "" : ", ") + step->describe(column_names);
  }
  return text;
}

}  // namespace trawl
