#include "storage/ipc/ipc_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>

#include <utility>

#include "column/arrow_handle.h"
#include "storage/arrow_bridge.h"
#include "storage/arrow_validation.h"
#include "storage/ipc/charged_pool.h"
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
    remote->expect_reads({&whole, 1}, /*readers=*/1);
  }
}

// One range, not one for each batch, since each range may keep a few blocks in memory.
void expect_batches(const InputFile& input, const IpcFile& file, std::span<const size_t> batches) {
  const ByteRange& first = file.batches[batches.front()].bytes;
  const ByteRange& last = file.batches[batches.back()].bytes;
  if (batches.size() == file.batches.size() || last.offset < first.offset) {
    expect_whole(input);
  } else if (const ReadAheadFile* remote = as_read_ahead(input)) {
    const ByteRange wanted{first.offset, last.offset + last.size - first.offset};
    remote->expect_reads({&wanted, 1}, /*readers=*/1);
  }
}

size_t layout_size(const ArrowLayout& layout) {
  size_t size = sizeof(layout) + layout.field.name.size();
  for (const auto& [key, value] : layout.field.metadata) {
    size += key.size() + value.size();
  }
  for (const ArrowLayout& child : layout.children) {
    size += layout_size(child);
  }
  return size;
}

// A list is read whole, and NULLs and runs take no room in the file however many they are.
void limit_elements(const arrow::ArrayData& data) {
  constexpr int64_t most_elements = int64_t{1} << 28;
  const arrow::Type::type id = data.type->storage_id();
  const bool is_list = arrow::is_list_like(id) || arrow::is_list_view(id);
  for (const auto& child : data.child_data) {
    if (is_list && child->length > most_elements &&
        child->length / 8 > arrow::util::TotalBufferSize(*child)) {
      throw error(sqlstate::limit_exceeded, "a batch of lists has more than {} values",
                  most_elements);
    }
    limit_elements(*child);
  }
  if (data.dictionary) {
    limit_elements(*data.dictionary);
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

size_t IpcFile::memory_size() const {
  return sizeof(*this) + layout_size(layout) + (batches.capacity() * sizeof(BatchEntry));
}

IpcFile inspect_ipc(const std::shared_ptr<const InputFile>& input, const AccountPtr& account) {
  IpcFile file{input->identity()};
  IpcReader reader(file, input, {}, {}, account);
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
      file.batches = read_batch_index(*input);
    } else {
      // Only the first column is decompressed.
      IpcReader counter(file, input, std::vector<int>(std::min(schema->num_fields(), 1)), {},
                        account);
      while (const auto batch = counter.read_record_batch(file.batches.size())) {
        throw_if_failed(batch->Validate(), damaged);
        file.batches.push_back({.row_count = static_cast<uint64_t>(batch->num_rows())});
      }
      require_one_stream(*input, counter.bytes_read_);
    }
    // Far beyond any real file, and small enough that sums of row counts cannot overflow.
    constexpr uint64_t most_rows = uint64_t{1} << 44;
    for (const BatchEntry& batch : file.batches) {
      if (batch.row_count > most_rows - file.row_count) {
        throw error(damaged, "its row count is not valid");
      }
      file.row_count += batch.row_count;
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
      limit_elements(*held.array->data());
      validate_decoded(*held.array);
      const auto exported = std::make_shared<ArrowHandle<ArrowArray>>();
      throw_if_failed(arrow::ExportArray(*held.array, exported->get()), damaged);
      held.imported.emplace(file_.layout.children[column], **exported, exported);
    }
    return held.imported->read(first, count);
  });
}

IpcReader::IpcReader(const IpcFile& file, std::shared_ptr<const InputFile> input,
                     std::vector<int> columns, std::span<const size_t> batches, AccountPtr account)
    : file_(file),
      input_(std::move(input)),
      columns_(std::move(columns)),
      account_(std::move(account)) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.memory_pool = charged_pool();
  options.included_fields = columns_;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  naming_the_file(file.identity, [&] {
    const auto bytes = as_arrow_input(*input_, bytes_read_);
    const bool is_indexed = has_footer(*input_);
    if (!is_indexed) {
      expect_whole(*input_);
    } else if (!batches.empty()) {
      expect_batches(*input_, file, batches);
    }
    if (is_indexed) {
      indexed_ = value_or_throw(arrow::ipc::RecordBatchFileReader::Open(bytes, options), damaged);
    } else {
      stream_ = value_or_throw(arrow::ipc::RecordBatchStreamReader::Open(bytes, options), damaged);
    }
  });
}

std::shared_ptr<IpcBatch> IpcReader::read(size_t number) {
  return naming_the_file(file_.identity, [&] {
    const auto batch = read_record_batch(number);
    if (!batch || std::cmp_not_equal(batch->num_rows(), file_.batches[number].row_count)) {
      throw error(damaged, "its row count is not valid");
    }
    throw_if_failed(batch->Validate(), damaged);
    return std::make_shared<IpcBatch>(file_, *batch, columns_);
  });
}

// Null beyond the end of a stream.
std::shared_ptr<arrow::RecordBatch> IpcReader::read_record_batch(size_t number) {
  const auto decode = [&] {
    const ChargedAllocations charged(account_);
    return value_or_throw(
        indexed_ ? indexed_->ReadRecordBatch(static_cast<int>(number)) : stream_->Next(), damaged);
  };
  for (; stream_ && next_in_stream_ < number; ++next_in_stream_) {
    decode();
  }
  ++next_in_stream_;
  return decode();
}

}  // namespace trawl
