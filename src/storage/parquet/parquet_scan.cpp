// Cuts a scan into morsels. A morsel is a row group that the statistics do not rule out, or a part
// of one that is too large for the threads to share the work. Run-time filters judge a morsel when
// it is claimed, since they may have grown stricter by then. So do Bloom filters and page indexes,
// which must be read first. Morsels are claimed in the table's order, or in that which an
// OrderingFilter asks for.

#include "storage/parquet/parquet_scan.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "plan/ordering_filter.h"
#include "storage/file_system.h"
#include "storage/multifile/file_filter.h"
#include "storage/parquet/row_group_pruner.h"
#include "storage/parquet/scan_report.h"
#include "storage/scan/filter_steps.h"
#include "storage/scan/range_filter.h"

namespace trawl::pq {
namespace {

// Each part of a row group decodes the dictionaries anew.
constexpr size_t least_split_rows = 32'768;

struct Morsel {
  const TableFile* file = nullptr;
  size_t row_group = 0;
  RowSet rows;
  // For each filter, whether the statistics show that all rows pass it.
  std::vector<bool> proven;
};

class ParquetScan final : public BatchSource {
 public:
  ParquetScan(const FileSet& set, ScanRequest request, RowFilter mode, const QueryContext& context)
      : set_(set), request_(std::move(request)), mode_(mode), context_(context) {
    FileFilter file_filter(request_, context);
    for (const TableFile& file : set.files) {
      context.cancellation->check();
      if (!file_filter.judge(file.layout) ||
          !trawl::may_pass_runtime_filters(request_, file.layout)) {
        ++report_.files_skipped;
        ++report_.files_skipped_by_path;
        continue;
      }
      const size_t earlier_morsels = morsels_.size();
      for (size_t group = 0; group < file.footer->row_groups().size(); ++group) {
        add_row_group(file, group);
      }
      report_.files_skipped += morsels_.size() == earlier_morsels ? 1 : 0;
    }
    split_large_morsels();
    order_morsels();
    report_.files = set.files.size();
    report_.morsels = morsels_.size();
  }

  size_t max_cursors() const override { return std::max<size_t>(morsels_.size(), 1); }
  std::unique_ptr<BatchCursor> open_cursor() override;

  std::optional<double> progress() const override {
    return morsels_.empty() ? 1
                            : static_cast<double>(finished_) / static_cast<double>(morsels_.size());
  }

  Details details() const override { return report_.details(mode_, request_); }

 private:
  class Cursor;

  ValueRange range_of(const Morsel& morsel, ColumnId column) const {
    const size_t field = request_.columns[position_of(request_, column)].field;
    return range_in_row_group(set_, *morsel.file, morsel.row_group, morsel.rows, field, context_);
  }

  void add_row_group(const TableFile& file, size_t group) {
    Morsel morsel{&file, group, RowSet::range(0, file.footer->row_groups()[group].row_count)};
    if (morsel.rows.size == 0) {
      return;
    }
    ++report_.groups;
    const auto ranges = [&](ColumnId column) { return range_of(morsel, column); };
    for (const Expr& filter : request_.filters) {
      const RangeVerdict verdict = judge_by_ranges(filter, ranges, context_);
      if (verdict == RangeVerdict::NonePass) {
        ++report_.groups_skipped_by_statistics;
        return;
      }
      morsel.proven.push_back(verdict == RangeVerdict::AllPass);
    }
    morsels_.push_back(std::move(morsel));
  }

  // Only a flat column can be entered in the middle without decoding what lies before.
  // From S3 each part would fetch the whole of a chunk that has no index.
  bool can_split(const Morsel& morsel) const {
    return !is_remote(morsel.file->footer->identity().path) &&
           std::ranges::all_of(request_.columns, [&](const ScanRequest::Column& column) {
             return std::ranges::all_of(morsel.file->inputs(column.field), &FileColumn::is_flat);
           });
  }

  void split_large_morsels() {
    size_t rows = 0;
    for (const Morsel& morsel : morsels_) {
      rows += morsel.rows.size;
    }
    const size_t share = std::max(ceil_divide(rows, context_.threads), least_split_rows);
    for (const Morsel& morsel : std::exchange(morsels_, {})) {
      const size_t size = morsel.rows.size;
      const size_t parts =
          can_split(morsel) ? std::max<size_t>((size + (share / 2)) / share, 1) : 1;
      const size_t part_size = ceil_divide(size, parts);
      for (size_t first = 0; first < size; first += part_size) {
        morsels_.push_back(morsel);
        morsels_.back().rows = morsel.rows.slice(first, std::min(part_size, size - first));
      }
    }
  }

  void order_morsels() {
    for (const auto& [column, filter] : request_.runtime_filters) {
      const auto* ordering = dynamic_cast<const OrderingFilter*>(filter.get());
      if (ordering != nullptr && morsels_.size() > 1) {
        std::vector<ValueRange> ranges;
        ranges.reserve(morsels_.size());
        for (const Morsel& morsel : morsels_) {
          ranges.push_back(range_of(morsel, column));
        }
        order_ = ordering->best_first(ranges);
      }
    }
  }

  bool may_pass_runtime_filters(const Morsel& morsel) const {
    return std::ranges::all_of(request_.runtime_filters,
                               [&](const ScanRequest::ColumnFilter& test) {
                                 return test.filter->may_pass(range_of(morsel, test.column));
                               });
  }

  void add_report(const ScanReport::Work& work, const SelectiveScan& scan) {
    std::vector<std::string> names;
    for (const ScanRequest::Column& column : request_.columns) {
      names.push_back(set_.schema.fields[column.field].name);
    }
    const std::scoped_lock lock(mutex_);
    // The cursor that filtered the most knows the filters best.
    if (work.filtered.rows_filtered > report_.work.filtered.rows_filtered) {
      report_.filter_order = scan.describe_filters(names);
    }
    report_.work += work;
  }

  const FileSet& set_;
  const ScanRequest request_;
  RowFilter mode_;
  const QueryContext& context_;
  std::vector<Morsel> morsels_;
  // Their numbers in the order in which they are claimed. Empty if that is their own.
  std::vector<size_t> order_;

  std::atomic<size_t> claimed_ = 0;
  std::atomic<size_t> finished_ = 0;
  std::mutex mutex_;
  ScanReport report_;
};

class ParquetScan::Cursor final : public BatchCursor {
 public:
  explicit Cursor(ParquetScan& source)
      : source_(source),
        pruner_(source.request_, source.context_),
        scan_(source.request_, source.context_, source.mode_) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() override {
    work_.filtered = scan_.counters();
    work_.pages_skipped_by_index = pruner_.pages_skipped();
    work_.rows_skipped_by_index = pruner_.rows_skipped();
    source_.add_report(work_, scan_);
  }

  std::optional<size_t> next_morsel() override {
    supplier_.reset();
    const size_t turn = source_.claimed_++;
    if (turn >= source_.morsels_.size()) {
      return std::nullopt;
    }
    const size_t number = source_.order_.empty() ? turn : source_.order_[turn];
    start(source_.morsels_[number]);
    return number;
  }

  std::optional<Batch> next_batch() override {
    if (!supplier_) {
      return std::nullopt;
    }
    std::optional<Batch> batch = scan_.next();
    if (!batch) {
      work_.groups_skipped_by_dictionary += starts_group_ && scan_.is_ruled_out() ? 1 : 0;
      finish_morsel();
    }
    return batch;
  }

 private:
  void start(const Morsel& morsel) {
    if (!source_.may_pass_runtime_filters(morsel)) {
      ++work_.morsels_skipped;
      finish_morsel();
      return;
    }
    starts_group_ = morsel.rows.base == 0;
    RowGroupSupplier& supplier = supplier_.emplace(source_.set_, *morsel.file, morsel.row_group,
                                                   source_.request_, source_.context_, work_.read);
    if (pruner_.bloom_filters_rule_out(supplier)) {
      work_.groups_skipped_by_bloom_filter += starts_group_ ? 1 : 0;
      finish_morsel();
      return;
    }
    ZoneFilter* zones = pruner_.filter_pages(supplier, morsel.rows, morsel.proven);
    supplier.expect_scan(morsel.rows, zones);
    scan_.start(supplier, morsel.rows.base, morsel.rows.size, morsel.proven, zones);
  }

  void finish_morsel() {
    supplier_.reset();
    ++source_.finished_;
  }

  ParquetScan& source_;
  ScanReport::Work work_;
  std::optional<RowGroupSupplier> supplier_;
  // A row group that was split is counted with its first part.
  bool starts_group_ = false;
  RowGroupPruner pruner_;
  SelectiveScan scan_;
};

std::unique_ptr<BatchCursor> ParquetScan::open_cursor() {
  return std::make_unique<Cursor>(*this);
}

}  // namespace

int64_t group_start(const Footer& footer, int64_t position) {
  const std::span<const RowGroup> groups = footer.row_groups();
  const auto after = std::ranges::upper_bound(groups, position, {}, &RowGroup::first_row);
  return after == groups.begin() ? 0 : std::prev(after)->first_row;
}

std::unique_ptr<BatchSource> scan_files(const FileSet& set, ScanRequest request, RowFilter mode,
                                        const QueryContext& context) {
  return std::make_unique<ParquetScan>(set, std::move(request), mode, context);
}

}  // namespace trawl::pq
