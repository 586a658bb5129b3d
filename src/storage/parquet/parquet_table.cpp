#include "storage/parquet/parquet_table.h"

#include <mutex>
#include <unordered_map>

#include "base/names.h"
#include "base/scheduler.h"
#include "storage/file_backed.h"
#include "storage/file_system.h"
#include "storage/parquet/estimates.h"
#include "storage/parquet/parquet_fetcher.h"
#include "storage/parquet/parquet_scan.h"
#include "storage/row_grouped.h"

namespace trawl {
namespace {

class ParquetTable final : public TableSource, public FileBacked, public RowGrouped {
 public:
  ParquetTable(std::string description, pq::FileSet set, RowFilter row_filter,
               const QueryContext& context)
      : description_(std::move(description)),
        set_(std::move(set)),
        row_filter_(row_filter),
        sample_(pq::sample_dictionaries(set_, context)) {}

  std::string describe() const override { return description_; }
  const Schema& schema() const override { return set_.schema; }
  size_t hidden_field_count() const override { return set_.hidden.size(); }
  std::optional<double> estimated_rows() const override {
    return static_cast<double>(set_.row_count);
  }

  ColumnStatistics statistics(size_t field) const override {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = statistics_.try_emplace(field);
    try {
      if (is_new) {
        entry->second = pq::estimate_column(set_, field, sample_);
      }
    } catch (const Error&) {
      // A damaged column is reported by the scan that reads it.
      return {};
    }
    return entry->second;
  }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    return pq::scan_files(set_, std::move(request), row_filter_, context);
  }

  std::optional<size_t> address_field() const override {
    for (size_t field = 0; field < set_.schema.fields.size(); ++field) {
      if (set_.hidden_column(field) == HiddenColumn::RowOffset) {
        return field;
      }
    }
    return std::nullopt;
  }

  std::unique_ptr<RowFetcher> open_fetcher(std::span<const size_t> fields,
                                           const QueryContext& context) const override {
    return pq::fetch_from_files(set_, fields, context);
  }

  std::vector<SourceFile> files(const QueryContext& /*context*/) const override {
    std::vector<SourceFile> files;
    for (size_t i = 0; i < set_.files.size(); ++i) {
      const pq::TableFile& file = set_.files[i];
      const int64_t end = i + 1 < set_.files.size() ? set_.files[i + 1].first_row : set_.row_count;
      files.push_back({file.footer->identity(), file.first_row, end - file.first_row});
    }
    return files;
  }

  bool is_defined_by_files() const override { return true; }
  std::optional<size_t> offset_field() const override { return address_field(); }
  std::string column_key(size_t field) const override {
    return fold_name(set_.schema.fields[field].name);
  }

  std::unique_ptr<BatchSource> scan_stored(ScanRequest request,
                                           const QueryContext& context) const override {
    return scan(std::move(request), context);
  }

  int64_t stored_rows() const override { return set_.row_count; }
  int64_t group_start(int64_t address, const QueryContext& /*context*/) const override {
    const auto file =
        std::ranges::upper_bound(set_.files, address, {}, &pq::TableFile::first_row) - 1;
    return file->first_row + pq::group_start(*file->footer, address - file->first_row);
  }

 private:
  std::string description_;
  pq::FileSet set_;
  RowFilter row_filter_;
  pq::DictionarySample sample_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<size_t, ColumnStatistics> statistics_;
};

}  // namespace

TableSourcePtr open_parquet(FileList files, const ParquetReadOptions& options,
                            const QueryContext& context) {
  std::vector<std::shared_ptr<const pq::Footer>> footers(files.paths.size());
  parallel_for(waiting_for(files.paths.front(), context), footers.size(), [&](size_t i) {
    context.cancellation->check();
    footers[i] = pq::read_footer(files.paths[i], options.cache, options.int96_unit, context);
  });
  pq::FileSet set = pq::unite_files(files, std::move(footers), context);
  return std::make_shared<ParquetTable>(std::move(files.description), std::move(set),
                                        options.row_filter, context);
}

}  // namespace trawl
