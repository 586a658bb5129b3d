#include "storage/arrow_bridge.h"

#include <arrow/buffer.h>

#include <algorithm>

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

}  // namespace trawl
