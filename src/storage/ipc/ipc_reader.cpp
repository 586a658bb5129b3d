#include "storage/ipc/ipc_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "column/arrow_handle.h"
#include "storage/arrow_bridge.h"
#include "storage/arrow_validation.h"
#include "storage/read_ahead.h"

namespace trawl {
namespace {

constexpr SqlState damaged = sqlstate::data_corrupted;

template <class Action>
auto naming_the_file(const FileIdentity& file, const Action& action) {
  try {
    return translating_exceptions(damaged, action);
  } catch (const Error& cause) {
    if (cause.sqlstate() == sqlstate::query_canceled.code ||
        cause.message().find(file.path) != std::string::npos) {
      throw;
    }
    throw error({cause.sqlstate()}, "cannot read Arrow file \"{}\": {}", file.path,
                cause.message());
  }
}

void expect_whole(const InputFile& input) {
  if (const ReadAheadFile* remote = as_read_ahead(input)) {
    const ByteRange whole{0, input.identity().size};
    remote->expect_reads({&whole, 1});
  }
}

// As against a bare stream.
bool has_footer(const InputFile& input) {
  constexpr std::string_view magic = "ARROW1";
  std::string head(std::min<uint64_t>(magic.size(), input.identity().size), '\0');
  input.read(0, std::as_writable_bytes(std::span(head)));
  if (head.starts_with("FEA1")) {
    throw error(sqlstate::feature_not_supported, "version 1 of Feather is not supported");
  }
  return head == magic;
}

// Arrow stops at the end of the first stream, and would leave the others' rows out.
void require_one_stream(const InputFile& input, uint64_t end) {
  constexpr std::string_view message_start = "\xFF\xFF\xFF\xFF";
  std::string next(std::min<uint64_t>(message_start.size(), input.identity().size - end), '\0');
  input.read(end, std::as_writable_bytes(std::span(next)));
  if (next == message_start) {
    throw error(sqlstate::feature_not_supported, "a second stream starts at byte {}", end);
  }
}

}  // namespace

IpcFile inspect_ipc(const std::shared_ptr<const InputFile>& input) {
  IpcFile file{input->identity()};
  IpcReader reader(file, input, {});
  naming_the_file(file.identity, [&] {
    ArrowHandle<ArrowSchema> exported;
    const auto schema = reader.indexed_ ? reader.indexed_->schema() : reader.stream_->schema();
    throw_if_failed(arrow::ExportSchema(*schema, exported.get()), damaged);
    file.layout = import_layout(*exported);
    if (reader.indexed_) {
      // Counting visits each batch, and a request for each small one is slower than reading all.
      constexpr uint64_t large_batch = 4 << 20;
      if (file.identity.size < large_batch * reader.indexed_->num_record_batches()) {
        expect_whole(*input);
      }
      file.row_count = value_or_throw(reader.indexed_->CountRows(), damaged);
    } else {
      // Only the first column is decompressed.
      IpcReader counter(file, input, std::vector<int>(std::min(schema->num_fields(), 1)));
      while (const auto batch = counter.next_record_batch()) {
        throw_if_failed(batch->Validate(), damaged);
        file.row_count += batch->num_rows();
      }
      require_one_stream(*input, counter.bytes_read_);
    }
    // Far beyond any real file, and small enough that sums of row counts cannot overflow.
    if (constexpr int64_t most_rows = int64_t{1} << 44;
        file.row_count < 0 || file.row_count > most_rows) {
      throw error(damaged, "its row count is not valid");
    }
  });
  return file;
}

IpcBatch::IpcBatch(const IpcFile& file, const arrow::RecordBatch& batch,
                   std::span<const int> columns)
    : file_(file), size_(batch.num_rows()), columns_(file.layout.children.size()) {
  for (size_t i = 0; i < columns.size(); ++i) {
    columns_[columns[i]].array = batch.column(static_cast<int>(i));
  }
}

Vector IpcBatch::read(size_t column, size_t first, size_t count) {
  return naming_the_file(file_.identity, [&] {
    Column& held = columns_[column];
    if (const std::scoped_lock lock(held.mutex); !held.imported) {
      validate_decoded(*held.array);
      const auto exported = std::make_shared<ArrowHandle<ArrowArray>>();
      throw_if_failed(arrow::ExportArray(*held.array, exported->get()), damaged);
      held.imported.emplace(file_.layout.children[column], **exported, exported);
    }
    return held.imported->read(first, count);
  });
}

IpcReader::IpcReader(const IpcFile& file, std::shared_ptr<const InputFile> input,
                     std::vector<int> columns)
    : file_(file), input_(std::move(input)), columns_(std::move(columns)) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.included_fields = columns_;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  naming_the_file(file.identity, [&] {
    const auto bytes = as_arrow_input(*input_, bytes_read_);
    const bool is_indexed = has_footer(*input_);
    if (!is_indexed || !columns_.empty()) {
      expect_whole(*input_);
    }
    if (is_indexed) {
      indexed_ = value_or_throw(arrow::ipc::RecordBatchFileReader::Open(bytes, options), damaged);
    } else {
      stream_ = value_or_throw(arrow::ipc::RecordBatchStreamReader::Open(bytes, options), damaged);
    }
  });
}

std::shared_ptr<IpcBatch> IpcReader::next() {
  return naming_the_file(file_.identity, [&]() -> std::shared_ptr<IpcBatch> {
    const auto batch = next_record_batch();
    if (!batch) {
      return nullptr;
    }
    throw_if_failed(batch->Validate(), damaged);
    return std::make_shared<IpcBatch>(file_, *batch, columns_);
  });
}

std::shared_ptr<arrow::RecordBatch> IpcReader::next_record_batch() {
  if (stream_) {
    return value_or_throw(stream_->Next(), damaged);
  }
  return next_batch_ == indexed_->num_record_batches()
             ? nullptr
             : value_or_throw(indexed_->ReadRecordBatch(next_batch_++), damaged);
}

}  // namespace trawl
