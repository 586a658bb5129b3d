#include "storage/ipc/ipc_writer.h"

#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/names.h"
#include "storage/arrow_bridge.h"

namespace trawl {
namespace {

arrow::Compression::type find_codec(const std::string& name) {
  if (same_name(name, "zstd")) {
    return arrow::Compression::ZSTD;
  }
  if (same_name(name, "lz4")) {
    return arrow::Compression::LZ4_FRAME;
  }
  if (same_name(name, "uncompressed") || same_name(name, "none")) {
    return arrow::Compression::UNCOMPRESSED;
  }
  throw error(sqlstate::invalid_parameter_value, "Arrow has no compression \"{}\"", name)
      .with_hint("Use zstd, lz4 or uncompressed.");
}

class IpcWriter final : public TableWriter {
 public:
  IpcWriter(std::unique_ptr<OutputFile> file, const Schema& schema, const IpcWriteOptions& options)
      : file_(std::move(file)), schema_(to_arrow_schema(schema)) {
    auto settings = arrow::ipc::IpcWriteOptions::Defaults();
    settings.use_threads = false;
    settings.codec = make_codec(find_codec(options.compression), options.compression_level);
    const auto output = as_arrow_output(*file_);
    writer_ = value_or_throw(options.format == IpcFormat::File
                                 ? arrow::ipc::MakeFileWriter(output, schema_, settings)
                                 : arrow::ipc::MakeStreamWriter(output, schema_, settings),
                             sqlstate::io_error);
  }

  void write(const Batch& batch) override {
    for (size_t done = 0; done < batch.size;) {
      const auto rows = to_arrow_batch(batch.slice(done, batch.size - done), schema_);
      throw_if_failed(writer_->WriteRecordBatch(*rows), sqlstate::io_error);
      done += rows->num_rows();
    }
  }

  void commit() override {
    throw_if_failed(writer_->Close(), sqlstate::io_error);
    file_->commit();
  }

 private:
  std::unique_ptr<OutputFile> file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> make_ipc_writer(std::unique_ptr<OutputFile> file, const Schema& schema,
                                             const IpcWriteOptions& options) {
  return std::make_unique<IpcWriter>(std::move(file), schema, options);
}

}  // namespace trawl
