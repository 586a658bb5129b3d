// One thread at a time reads and decompresses a record batch. Its rows are then shared out in
// morsels, whose threads validate, convert and filter them.

#include "storage/ipc/ipc_table.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/scheduler.h"
#include "storage/file_system.h"
#include "storage/ipc/ipc_reader.h"
#include "storage/memory/morsel_scan.h"
#include "storage/memory/row_offset.h"
#include "storage/multifile/file_filter.h"
#include "storage/multifile/type_union.h"

namespace trawl {
namespace {

struct IpcFiles {
  std::vector<IpcFile> files;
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
        filter_(request_, context) {}

  Details details() const override {
    return {{"files skipped", fmt::format("{} of {}", files_skipped_, set_.files.size())},
            {"bytes read", std::to_string(bytes_read_)}};
  }

 private:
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
    if (!reader_) {
      return false;
    }
    const uint64_t bytes_before = reader_->bytes_read();
    batch_ = reader_->next();
    bytes_read_ += reader_->bytes_read() - bytes_before;
    batch_size_ = batch_ ? batch_->size() : 0;
    batch_position_ = 0;
    if (!batch_) {
      reader_.reset();
    }
    return reader_.has_value();
  }

  bool next_file() {
    if (next_file_ == set_.files.size()) {
      return false;
    }
    const IpcFile& file = set_.files[next_file_];
    const FileLayout& layout = set_.layout.files[next_file_++];
    if (!filter_.judge(layout) || !may_pass_runtime_filters(request_, layout)) {
      ++files_skipped_;
      return true;
    }
    std::set<int> columns;
    for (const ScanRequest::Column& column : request_.columns) {
      if (const auto stored = layout.stored[column.field]) {
        columns.insert(static_cast<int>(*stored));
      }
    }
    file_position_ = 0;
    batch_position_ = 0;
    batch_size_ = columns.empty() ? file.row_count : 0;
    if (!columns.empty()) {
      reader_.emplace(file, reopen_file(file.identity, context_),
                      std::vector(columns.begin(), columns.end()));
    }
    return true;
  }

  const IpcFiles& set_;
  const ScanRequest request_;
  const QueryContext& context_;

  std::mutex mutex_;
  FileFilter filter_;
  size_t next_file_ = 0;
  // Where no stored column is wanted there is no reader, and the file counts as one batch.
  std::optional<IpcReader> reader_;
  std::shared_ptr<IpcBatch> batch_;
  size_t batch_size_ = 0;
  size_t batch_position_ = 0;
  uint64_t file_position_ = 0;
  size_t morsels_ = 0;
  size_t files_skipped_ = 0;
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

TableSourcePtr open_ipc(FileList files, const QueryContext& context) {
  IpcFiles set;
  set.files.resize(files.paths.size());
  parallel_for(waiting_for(files.paths.front(), context), set.files.size(), [&](size_t i) {
    context.cancellation->check();
    set.files[i] = inspect_ipc(open_file(files.paths[i], context));
  });
  const auto columns_of = [&](size_t file) {
    std::vector<const Field*> fields;
    for (const ArrowLayout& column : set.files[file].layout.children) {
      fields.push_back(&column.field);
    }
    return fields;
  };
  set.layout = unite_files(files, columns_of, all_hidden_columns, context);
  set.layout.table.schema.metadata = set.files.front().layout.field.metadata;
  for (const IpcFile& file : set.files) {
    set.first_rows.push_back(set.first_rows.back() + file.row_count);
  }
  return std::make_shared<IpcTable>(std::move(files.description), std::move(set));
}

}  // namespace trawl
