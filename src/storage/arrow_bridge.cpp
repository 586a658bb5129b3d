#include "storage/arrow_bridge.h"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/util/compression.h>
#include <arrow/util/future.h>

#include <algorithm>

#include "column/arrow_export.h"
#include "column/arrow_handle.h"
#include "column/arrow_schema.h"

namespace trawl {
namespace {

// Carries an Error through Arrow's code, which must not see exceptions.
struct ErrorDetail final : arrow::StatusDetail {
  static constexpr const char* id = "trawl::Error";

  explicit ErrorDetail(Error cause) : cause(std::move(cause)) {}
  const char* type_id() const override { return id; }
  std::string ToString() const override { return cause.sqlstate(); }

  Error cause;
};

template <class Action>
arrow::Status as_status(const Action& action) {
  try {
    action();
    return arrow::Status::OK();
  } catch (const Error& cause) {
    return {arrow::StatusCode::IOError, cause.message(), std::make_shared<ErrorDetail>(cause)};
  }
}

class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  ArrowInput(const InputFile& file, uint64_t& bytes_read) : file_(file), bytes_read_(bytes_read) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return size(); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = std::clamp<int64_t>(position, 0, size());
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t wanted, void* out) override {
    const int64_t count = available(wanted);
    const std::span target(static_cast<std::byte*>(out), count);
    ARROW_RETURN_NOT_OK(as_status([&] { file_.read(position_, target); }));
    position_ += count;
    bytes_read_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t wanted) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(available(wanted)));
    ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

  // By default this would start Arrow's threads.
  using RandomAccessFile::ReadAsync;
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext& /*context*/,
                                                          int64_t position, int64_t size,
                                                          bool allow_short_read) override {
    return ReadAt(position, size, allow_short_read);
  }

 private:
  int64_t size() const { return static_cast<int64_t>(file_.identity().size); }
  int64_t available(int64_t wanted) const {
    return std::clamp<int64_t>(wanted, 0, size() - position_);
  }

  const InputFile& file_;
  uint64_t& bytes_read_;
  int64_t position_ = 0;
};

class ArrowOutput final : public arrow::io::OutputStream {
 public:
  explicit ArrowOutput(OutputFile& file) : file_(file) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    const std::string_view bytes(static_cast<const char*>(data), size);
    return as_status([&] { file_.append(bytes); });
  }

 private:
  OutputFile& file_;
  int64_t position_ = 0;
};

}  // namespace

void throw_if_failed(const arrow::Status& status, SqlState state) {
  if (status.ok()) {
    return;
  }
  if (status.detail() && std::string_view(status.detail()->type_id()) == ErrorDetail::id) {
    throw Error(static_cast<const ErrorDetail&>(*status.detail()).cause);
  }
  if (status.IsOutOfMemory()) {
    state = sqlstate::out_of_memory;
  } else if (status.IsNotImplemented()) {
    state = sqlstate::feature_not_supported;
  }
  throw error(state, "{}", status.message());
}

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_input(const InputFile& file,
                                                            uint64_t& bytes_read) {
  return std::make_shared<ArrowInput>(file, bytes_read);
}

std::shared_ptr<arrow::io::OutputStream> as_arrow_output(OutputFile& file) {
  return std::make_shared<ArrowOutput>(file);
}

std::shared_ptr<arrow::Schema> to_arrow_schema(const Schema& schema) {
  ArrowHandle<ArrowSchema> exported;
  export_schema(schema, exported.get());
  return value_or_throw(arrow::ImportSchema(exported.get()), sqlstate::feature_not_supported);
}

std::shared_ptr<arrow::RecordBatch> to_arrow_batch(const Batch& batch,
                                                   const std::shared_ptr<arrow::Schema>& schema) {
  ArrowHandle<ArrowArray> exported;
  static_cast<void>(export_batch(batch, exported.get()));
  return value_or_throw(arrow::ImportRecordBatch(exported.get(), schema), sqlstate::data_exception);
}

std::unique_ptr<arrow::util::Codec> make_codec(arrow::Compression::type type,
                                               std::optional<int> level) {
  using arrow::util::Codec;
  if (level) {
    const auto least = Codec::MinimumCompressionLevel(type);
    const auto greatest = Codec::MaximumCompressionLevel(type);
    if (!least.ok() || !greatest.ok() || *level < *least || *level > *greatest) {
      throw error(sqlstate::invalid_parameter_value, "compression \"{}\" has no level {}",
                  Codec::GetCodecAsString(type), *level);
    }
  }
  return value_or_throw(
      Codec::Create(type, level.value_or(arrow::util::kUseDefaultCompressionLevel)),
      sqlstate::feature_not_supported);
}

}  // namespace trawl
