#include "storage/compressed_output.h"

#include <arrow/util/compression.h>

#include <vector>

#include "base/numeric.h"
#include "base/scheduler.h"
#include "storage/arrow_bridge.h"

namespace trawl {
namespace {

constexpr size_t piece_size = 2 << 20;
// Arrow's default is 9, which is several times slower for a few percent.
constexpr int default_gzip_level = 6;

class CompressedOutput final : public OutputFile {
 public:
  CompressedOutput(std::unique_ptr<OutputFile> file, arrow::Compression::type codec,
                   std::optional<int> level, const QueryContext& context)
      : file_(std::move(file)), codec_(codec), level_(level), context_(context) {
    make_codec(codec, level);
  }

  const std::string& path() const override { return file_->path(); }

  void append(std::string_view bytes) override {
    // A full buffer waits for more, so that commit() always has a piece to write.
    if (pending_.size() >= piece_size * context_.threads && !bytes.empty()) {
      flush();
    }
    pending_ += bytes;
  }

  void commit() override {
    flush();
    file_->commit();
  }

 private:
  void flush() {
    std::vector<std::string> pieces(std::max<size_t>(pending_.size() / piece_size, 1));
    const size_t share = ceil_divide(pending_.size(), pieces.size());
    parallel_for(context_, pieces.size(), [&](size_t i) {
      pieces[i] = compress(std::string_view(pending_).substr(i * share, share));
    });
    for (const std::string& piece : pieces) {
      file_->append(piece);
    }
    pending_.clear();
  }

  std::string compress(std::string_view plain) const {
    const auto codec = make_codec(codec_, level_);
    const auto* input = reinterpret_cast<const uint8_t*>(plain.data());
    const auto size = static_cast<int64_t>(plain.size());
    const int64_t room = codec->MaxCompressedLen(size, input);
    std::string piece(room, '\0');
    piece.resize(
        value_or_throw(codec->Compress(size, input, room, reinterpret_cast<uint8_t*>(piece.data())),
                       sqlstate::io_error));
    return piece;
  }

  std::unique_ptr<OutputFile> file_;
  arrow::Compression::type codec_;
  std::optional<int> level_;
  const QueryContext& context_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<OutputFile> compress_output(std::unique_ptr<OutputFile> file,
                                            FileCompression compression, std::optional<int> level,
                                            const QueryContext& context) {
  switch (compression) {
    case FileCompression::None:
      make_codec(arrow::Compression::UNCOMPRESSED, level);
      return file;
    case FileCompression::Gzip:
      return std::make_unique<CompressedOutput>(std::move(file), arrow::Compression::GZIP,
                                                level.value_or(default_gzip_level), context);
    case FileCompression::Zstd:
      return std::make_unique<CompressedOutput>(std::move(file), arrow::Compression::ZSTD, level,
                                                context);
  }
  unreachable();
}

}  // namespace trawl
