// One thread at a time reads and decompresses a record batch. Its rows are then shared out in
// morsels, whose threads validate, convert and filter them.

#include "storage/ipc/ipc_table.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/scheduler.h"
#include "storage/file_cache.h"
#include "storage/file_system.h"
#include "storage/ipc/ipc_reader.h"
#include "storage/memory/morsel_scan.h"
#include "storage/memory/row_offset.h"
#include "storage/multifile/file_filter.h"
#include "storage/multifile/position_filter.h"
#include "storage/multifile/type_union.h"

namespace trawl {
namespace {

struct IpcFiles {
  std::vector<std::shared_ptr<const IpcFile>> files;
  UnitedFiles layout;
  // For each file, and then for the end.
  std::vector<uint64_t> first_rows{0};
};

class IpcScan final : public MorselScan {
 public:
  IpcScan(const IpcFiles& set, const ScanRequest& request, const QueryContext& context)
      : MorselScan(request, context, set.first_rows.back()),
        set_(set),
        request_(request),
        context_(context),
        filter_(request_, context),
        positions_(request_, set.layout.table, context) {}

  Details details() const override {
    Details details = {
        {"files skipped", fmt::format("{} of {}", files_skipped_, set_.files.size())}};
    if (positions_.is_active()) {
      details.emplace_back("batches skipped",
                           fmt::format("{} of {}", batches_met_ - batches_read_, batches_met_));
    }
    details.emplace_back("bytes read", std::to_string(bytes_read_));
    return details;
  }

 private:
  struct PendingBatch {
    size_t number;
    RowRun rows;
  };

  std::optional<Morsel> claim() override {
    const std::scoped_lock lock(mutex_);
    while (batch_position_ == batch_size_) {
      context_.cancellation->check();
      if (!next_batch() && !next_file()) {
        return std::nullopt;
      }
    }
    const size_t size = std::min(batch_size_ - batch_position_, max_morsel_rows);
    const auto read = [this, file = next_file_ - 1, batch = batch_, start = batch_position_,
                       position = file_position_](size_t field, size_t first, size_t count) {
      const FileLayout& layout = set_.layout.files[file];
      if (const auto column = layout.stored[field]) {
        return widen_vector(batch->read(*column, start + first, count),
                            set_.layout.table.schema.fields[field].type, context_);
      }
      if (const Value* constant = layout.constant(field)) {
        return Vector::constant(*constant, count);
      }
      const bool is_in_file = set_.layout.table.hidden_column(field) == HiddenColumn::Position;
      return row_offsets((is_in_file ? 0 : set_.first_rows[file]) + position + first, count);
    };
    batch_position_ += size;
    file_position_ += size;
    return Morsel{morsels_++, size, read};
  }

  bool next_batch() {
    if (pending_.empty()) {
      return false;
    }
    const PendingBatch next = pending_.front();
    pending_.pop_front();
    if (!positions_.may_pass(next.rows)) {
      count_as_finished(*next.rows.size);
      return true;
    }
    if (reader_) {
      const uint64_t bytes_before = reader_->bytes_read();
      batch_ = reader_->read(next.number);
      bytes_read_ += reader_->bytes_read() - bytes_before;
    }
    ++batches_read_;
    batch_size_ = *next.rows.size;
    batch_position_ = 0;
    file_position_ = next.rows.position;
    return true;
  }

  bool next_file() {
    batch_.reset();
    reader_.reset();
    if (next_file_ == set_.files.size()) {
      return false;
    }
    const size_t number = next_file_++;
    const IpcFile& file = *set_.files[number];
    const FileLayout& layout = set_.layout.files[number];
    if (!filter_.judge(layout) || !may_pass_runtime_filters(request_, layout) ||
        !positions_.may_pass({0, set_.first_rows[number], file.row_count, &layout})) {
      ++files_skipped_;
      count_as_finished(file.row_count);
      return true;
    }
    std::set<int> columns;
    for (const ScanRequest::Column& column : request_.columns) {
      if (const auto stored = layout.stored[column.field]) {
        columns.insert(static_cast<int>(*stored));
      }
    }
    if (columns.empty() && !positions_.is_active()) {
      pending_.push_back({0, {.size = file.row_count}});
      return true;
    }
    const std::vector<size_t> batches = queue_batches(number);
    if (!columns.empty() && !batches.empty()) {
      reader_.emplace(file, reopen_file(file.identity, context_),
                      std::vector(columns.begin(), columns.end()), batches, context_.memory);
    }
    return true;
  }

  // Those of a file that may have a wanted row. Returns their numbers.
  std::vector<size_t> queue_batches(size_t file) {
    const std::vector<BatchEntry>& batches = set_.files[file]->batches;
    std::vector<size_t> numbers;
    uint64_t position = 0;
    for (size_t number = 0; number < batches.size(); ++number) {
      const RowRun rows{position, set_.first_rows[file] + position, batches[number].row_count,
                        &set_.layout.files[file]};
      if (positions_.may_pass(rows)) {
        pending_.push_back({number, rows});
        numbers.push_back(number);
      } else {
        count_as_finished(*rows.size);
      }
      position += batches[number].row_count;
    }
    batches_met_ += batches.size();
    return numbers;
  }

  const IpcFiles& set_;
  const ScanRequest request_;
  const QueryContext& context_;

  std::mutex mutex_;
  FileFilter filter_;
  PositionFilter positions_;
  size_t next_file_ = 0;
  std::deque<PendingBatch> pending_;
  // Where no stored column is wanted there is no reader, and unless positions are filtered, the
  // file counts as one batch.
  std::optional<IpcReader> reader_;
  std::shared_ptr<IpcBatch> batch_;
  size_t batch_size_ = 0;
  size_t batch_position_ = 0;
  uint64_t file_position_ = 0;
  size_t morsels_ = 0;
  size_t files_skipped_ = 0;
  // In the files that are not skipped.
  size_t batches_met_ = 0;
  size_t batches_read_ = 0;
  uint64_t bytes_read_ = 0;
};

class IpcTable final : public TableSource {
 public:
  IpcTable(std::string description, IpcFiles set)
      : description_(std::move(description)), set_(std::move(set)) {}

  std::string describe() const override { return description_; }
  const Schema& schema() const override { return set_.layout.table.schema; }
  size_t hidden_field_count() const override { return set_.layout.table.hidden.size(); }
  std::optional<double> estimated_rows() const override {
    return static_cast<double>(set_.first_rows.back());
  }

  ColumnStatistics statistics(size_t field) const override {
    std::vector<const FileLayout*> layouts;
    for (const FileLayout& file : set_.layout.files) {
      layouts.push_back(&file);
    }
    return estimate_constants(layouts, field).value_or(ColumnStatistics());
  }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    return std::make_unique<IpcScan>(set_, request, context);
  }

 private:
  std::string description_;
  IpcFiles set_;
};

}  // namespace

TableSourcePtr open_ipc(FileList files, FileCache* cache, const QueryContext& context) {
  IpcFiles set;
  set.files.resize(files.paths.size());
  parallel_for(waiting_for(files.paths.front(), context), set.files.size(), [&](size_t i) {
    context.cancellation->check();
    const auto input = open_file(files.paths[i], context);
    const CachedFile cached = cache != nullptr ? cache->open(input->identity()) : CachedFile();
    set.files[i] = cached.find_or_make<IpcFile>(
        0, [&] { return std::make_shared<IpcFile>(inspect_ipc(input, context.memory)); });
  });
  const auto columns_of = [&](size_t file) {
    std::vector<const Field*> fields;
    for (const ArrowLayout& column : set.files[file]->layout.children) {
      fields.push_back(&column.field);
    }
    return fields;
  };
  set.layout = unite_files(files, columns_of, all_hidden_columns, context);
  set.layout.table.schema.metadata = set.files.front()->layout.field.metadata;
  for (const auto& file : set.files) {
    set.first_rows.push_back(set.first_rows.back() + file->row_count);
  }
  return std::make_shared<IpcTable>(std::move(files.description), std::move(set));
}

}  // namespace trawl
