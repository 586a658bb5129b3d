#include "storage/scan/selective_scan.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "column/gather.h"
#include "storage/scan/filter_steps.h"
#include "storage/scan/zone_filter.h"

namespace trawl {
namespace {

// A window's codes and selections should stay in the second-level cache.
constexpr size_t most_batches_per_window = 8;
// Wide rows, such as embeddings and documents, come in smaller batches.
constexpr double most_batch_bytes = 4 << 20;
// Only where this share of the rows passes is decoding them all as cheap as picking those out.
constexpr double least_eager_survival = 0.995;

size_t rows_within_budget(double row_bytes, size_t most) {
  const double rows = most_batch_bytes / std::max(row_bytes, 1.0);
  return std::clamp<size_t>(static_cast<size_t>(rows), 1, most);
}

}  // namespace

SelectiveScan::SelectiveScan(const ScanRequest& request, const QueryContext& context,
                             RowFilter mode)
    : request_(request),
      context_(context),
      mode_(mode),
      steps_(std::make_unique<FilterSteps>(request, context)),
      held_(request.columns.size()),
      passed_on_(request.output_count) {}

SelectiveScan::~SelectiveScan() = default;

void SelectiveScan::start(ColumnSupplier& supplier, int64_t first, size_t count,
                          const std::vector<bool>& proven, ZoneFilter* zones) {
  supplier_ = &supplier;
  zones_ = zones;
  tried_steps_.clear();
  is_ruled_out_ = false;
  window_start_ = first;
  end_ = first + static_cast<int64_t>(count);
  window_size_ = 0;
  live_count_ = 0;
  emitted_ = 0;

  std::vector<double> row_bytes;
  double output_bytes = 0;
  for (size_t column = 0; column < request_.columns.size(); ++column) {
    row_bytes.push_back(supplier.row_bytes(column));
    output_bytes += column < request_.output_count ? row_bytes.back() : 0;
  }
  largest_batch_ = rows_within_budget(output_bytes, 2 * context_.batch_size);
  const double all_bytes = std::accumulate(row_bytes.begin(), row_bytes.end(), 0.0);
  const double filtered_bytes = steps_->filtered_bytes(row_bytes);
  largest_window_ =
      rows_within_budget(filtered_bytes, most_batches_per_window * context_.batch_size);
  largest_eager_window_ = rows_within_budget(all_bytes, largest_window_);
  is_narrow_ = filtered_bytes > 0.75 * all_bytes;
  steps_->prepare(proven, std::move(row_bytes));
}

std::optional<Batch> SelectiveScan::next() {
  while (emitted_ == live_count_) {
    window_start_ += static_cast<int64_t>(std::exchange(window_size_, 0));
    std::ranges::fill(held_, Held{});
    if (window_start_ == end_ || is_ruled_out_) {
      return std::nullopt;
    }
    context_.cancellation->check();
    filter_window();
  }
  size_t count = std::min(live_count_ - emitted_, largest_batch_);
  if (request_.limit && *request_.limit > returned_) {
    count = std::min<uint64_t>(count, *request_.limit - returned_);
  }
  returned_ += count;
  return read_output(count);
}

bool SelectiveScan::should_read_eagerly() const {
  switch (mode_) {
    case RowFilter::On:
      return false;
    case RowFilter::Off:
      return true;
    case RowFilter::Auto:
      return !request_.limit && survival_ >= least_eager_survival &&
             (is_narrow_ || counters_.rows_filtered > 0);
  }
  unreachable();
}

// The window is empty if the zones leave no rows.
void SelectiveScan::choose_window(size_t largest) {
  const double wanted = static_cast<double>(context_.batch_size) / std::max(survival_, 1e-3);
  // Whole batches keep the decoders' runs aligned.
  const size_t rounded = static_cast<size_t>(wanted) / context_.batch_size * context_.batch_size;
  window_size_ = std::min({rounded, largest, static_cast<size_t>(end_ - window_start_)});
  if (zones_ != nullptr) {
    const RowSet rows = zones_->next_range(window_start_, window_size_);
    window_start_ = rows.base;
    window_size_ = rows.size;
  }
  live_count_ = window_size_;
  emitted_ = 0;
}

void SelectiveScan::filter_window() {
  const auto order = steps_->plan_window();
  const bool is_eager = !order.empty() && should_read_eagerly();
  choose_window(is_eager ? largest_eager_window_ : largest_window_);
  if (window_size_ == 0) {
    return;
  }
  counters_.rows_filtered += order.empty() ? 0 : window_size_;
  counters_.rows_read_eagerly += is_eager ? window_size_ : 0;
  for (size_t column = 0; column < request_.output_count; ++column) {
    held_[column].remaining_uses = 1;
  }
  for (const FilterStep* step : order) {
    for (const size_t column : step->columns()) {
      ++held_[column].remaining_uses;
    }
  }
  for (size_t column = 0; is_eager && column < held_.size(); ++column) {
    if (held_[column].remaining_uses > 0) {
      live_values(column);
    }
  }
  for (FilterStep* step : order) {
    if (live_count_ > 0 && dictionary_rules_out(*step)) {
      is_ruled_out_ = true;
      live_count_ = 0;
    } else if (live_count_ > 0) {
      run_step(*step);
    }
  }
  survival_ =
      (survival_ + (static_cast<double>(live_count_) / static_cast<double>(window_size_))) / 2;
}

// This costs nothing extra: the step is about to read the dictionary and test its entries anyway.
bool SelectiveScan::dictionary_rules_out(FilterStep& step) {
  if (step.is_guarded() || step.columns().size() != 1 ||
      std::ranges::find(tried_steps_, &step) != tried_steps_.end()) {
    return false;
  }
  tried_steps_.push_back(&step);
  const auto dictionary = supplier_->whole_dictionary(step.columns()[0]);
  return dictionary && dictionary_pays(*dictionary) &&
         step.rules_out(dictionary, static_cast<size_t>(end_ - window_start_));
}

void SelectiveScan::run_step(FilterStep& step) {
  Batch input{.size = live_count_};
  for (const size_t column : step.columns()) {
    Vector& values = live_values(column);
    if (values.is_dictionary() && !step.has_tested(*values.dictionary())) {
      const bool per_entry =
          step.columns().size() == 1 || values.type().physical() == PhysicalType::String;
      if (!per_entry || !dictionary_pays(*values.dictionary())) {
        values = values.flatten();
      }
    }
    input.columns.push_back(values);
    --held_[column].remaining_uses;
  }
  keep(step.select(input));
}

// Whether work per entry is clearly less than work per row, over the rows still to come.
bool SelectiveScan::dictionary_pays(const Vector& dictionary) const {
  constexpr size_t negligible_entries = 256;
  const size_t entries = dictionary.size();
  const size_t expected_rows = (end_ - window_start_) * live_count_ / window_size_;
  return entries <= negligible_entries || 3 * entries <= 2 * expected_rows;
}

Vector& SelectiveScan::live_values(size_t column) {
  Held& held = held_[column];
  const bool all_alive = live_count_ == window_size_;
  if (!held.is_read) {
    held.values = supplier_->read(column, live_rows());
    held.is_read = true;
  } else if (held.is_whole_window && !all_alive) {
    held.values = held.values.take(live_.first(live_count_));
  }
  held.is_whole_window = all_alive;
  return held.values;
}

// `passed` are positions among the live rows.
void SelectiveScan::keep(Rows passed) {
  if (passed.size() == live_count_) {
    return;
  }
  if (live_count_ == window_size_) {
    live_.clear();
    live_.append(passed);
  } else {
    Array<Row> survivors(passed.size());
    gather(live_.data(), sizeof(Row), passed, survivors.data());
    live_ = std::move(survivors);
  }
  live_count_ = passed.size();
  for (Held& held : held_) {
    if (held.is_read && !held.is_whole_window && held.remaining_uses > 0 && !passed.empty()) {
      held.values = held.values.take(passed);
    }
  }
}

RowSet SelectiveScan::live_rows() const {
  return live_count_ == window_size_ ? RowSet::range(window_start_, window_size_)
                                     : RowSet::of(window_start_, live_.first(live_count_));
}

Batch SelectiveScan::read_output(size_t count) {
  const RowSet rows = live_rows().slice(emitted_, count);
  Batch batch{.size = count};
  batch.columns.reserve(request_.output_count);
  for (size_t column = 0; column < request_.output_count; ++column) {
    Vector values = held_[column].is_read ? live_values(column).slice(emitted_, count)
                                          : supplier_->read(column, rows);
    // Operators compute on numbers faster than they follow codes.
    if (values.is_dictionary() && &values.base() != passed_on_[column].get()) {
      if (values.type().physical() == PhysicalType::String &&
          dictionary_pays(*values.dictionary())) {
        passed_on_[column] = values.dictionary();
      } else {
        values = values.flatten();
      }
    }
    batch.columns.push_back(std::move(values));
  }
  emitted_ += count;
  return batch;
}

std::string SelectiveScan::describe_filters(const std::vector<std::string>& column_names) const {
  return steps_->describe(column_names);
}

}  // namespace trawl
