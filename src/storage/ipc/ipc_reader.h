// The record batches of one Arrow IPC file or stream, in order. Errors name the file.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/file.h"
#include "column/arrow_import.h"
#include "storage/ipc/batch_index.h"

namespace arrow {
class Array;
class RecordBatch;
class RecordBatchReader;
namespace ipc {
class RecordBatchFileReader;
}
}  // namespace arrow

namespace trawl {

struct IpcFile {
  FileIdentity identity;
  // A struct of the columns.
  ArrowLayout layout;
  uint64_t row_count = 0;
  // Those of a stream have no `bytes`.
  std::vector<BatchEntry> batches;

  size_t memory_size() const;
};

// Only a file's metadata is read, but all of a stream, which has no other way to count its rows.
IpcFile inspect_ipc(const std::shared_ptr<const InputFile>& input, const AccountPtr& account);

// Thread-safe. A column is validated when it is first read.
class IpcBatch {
 public:
  IpcBatch(const IpcFile& file, const arrow::RecordBatch& batch, std::span<const int> columns);

  size_t size() const { return size_; }
  // `column` is one of those that the reader was made for.
  Vector read(size_t column, size_t first, size_t count);

 private:
  struct Column {
    std::shared_ptr<arrow::Array> array;
    std::mutex mutex;
    std::optional<ArrowColumn> imported;
  };

  const IpcFile& file_;
  size_t size_;
  std::vector<Column> columns_;
};

class IpcReader {
 public:
  // `columns` ascend, and there is at least one. `batches` are those that may be read. `file`
  // outlives the reader and its batches. A batch must fit into the account to be decompressed.
  IpcReader(const IpcFile& file, std::shared_ptr<const InputFile> input, std::vector<int> columns,
            std::span<const size_t> batches, AccountPtr account);

  // The numbers ascend from call to call. A stream has to decode the batches between them.
  std::shared_ptr<IpcBatch> read(size_t number);
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  friend IpcFile inspect_ipc(const std::shared_ptr<const InputFile>& input,
                             const AccountPtr& account);

  std::shared_ptr<arrow::RecordBatch> read_record_batch(size_t number);

  const IpcFile& file_;
  std::shared_ptr<const InputFile> input_;
  std::vector<int> columns_;
  AccountPtr account_;
  uint64_t bytes_read_ = 0;
  // One of the two is set.
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> indexed_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  size_t next_in_stream_ = 0;
};

}  // namespace trawl
