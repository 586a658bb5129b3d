#include "storage/text/text_stream.h"

#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "storage/arrow_bridge.h"

namespace trawl::text {
namespace {

constexpr size_t start_size = 4096;
constexpr size_t transcoded_piece = size_t{1} << 16U;

std::optional<arrow::Compression::type> detect_compression(const InputFile& file) {
  std::string magic(std::min<uint64_t>(file.identity().size, 10), '\0');
  file.read(0, std::as_writable_bytes(std::span(magic)));
  if (magic.starts_with("\x1f\x8b")) {
    return arrow::Compression::GZIP;
  }
  // The second is a skippable frame, with which pzstd starts.
  if (magic.starts_with("\x28\xb5\x2f\xfd") || magic.starts_with("P*M\x18")) {
    return arrow::Compression::ZSTD;
  }
  if (magic.starts_with("BZh") && magic.ends_with("1AY&SY")) {
    return arrow::Compression::BZ2;
  }
  constexpr std::pair<std::string_view, std::string_view> others[] = {
      {"PAR1\x15", "a Parquet file"},
      {"PK\x03\x04", "a ZIP archive or an Excel workbook"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"},
      {"\xfd\x37zXZ", "compressed with xz"},
      {"\x04\x22\x4d\x18", "compressed with LZ4"}};
  for (const auto& [start, what] : others) {
    if (magic.starts_with(start)) {
      throw error(sqlstate::bad_file_format, "\"{}\" is not text: it is {}", file.identity().path,
                  what);
    }
  }
  return std::nullopt;
}

std::string_view view(const Array<char>& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

TextStream::TextStream(std::shared_ptr<const InputFile> file, const std::string& encoding)
    : file_(std::move(file)), input_(as_arrow_input(*file_, bytes_read_)) {
  const auto piece = std::min<uint64_t>(file_->cheap_read_size(), file_->identity().size + 1);
  input_ = value_or_throw(arrow::io::BufferedInputStream::Create(
                              static_cast<int64_t>(piece), arrow::default_memory_pool(), input_),
                          sqlstate::io_error);
  if (const auto compression = detect_compression(*file_)) {
    std::shared_ptr codec =
        value_or_throw(arrow::util::Codec::Create(*compression), sqlstate::feature_not_supported);
    input_ = value_or_throw(arrow::io::CompressedInputStream::Make(codec.get(), input_),
                            sqlstate::io_error);
    codec_ = std::move(codec);
  }

  Array<char> bytes;
  append_bytes(bytes, start_size);
  const std::string known = encoding.empty() ? marked_encoding(view(bytes)) : encoding;
  is_encoding_known_ = !known.empty();
  if (is_encoding_known_ && transcoder_.emplace(known).is_from_utf8()) {
    transcoder_.reset();
  }
  if (transcoder_) {
    Array<char> converted;
    transcoder_->append(view(bytes), has_ended_, converted);
    bytes = std::move(converted);
  }
  start_.append(view(bytes).substr(view(bytes).starts_with("\xef\xbb\xbf") ? 3 : 0));
}

TextStream::~TextStream() = default;

void TextStream::append_bytes(Array<char>& bytes, size_t count) {
  const size_t before = bytes.size();
  const arrow::Result<int64_t> read =
      input_->Read(static_cast<int64_t>(count), bytes.extend(count));
  if (!read.ok() && !read.status().detail()) {
    throw error(sqlstate::data_corrupted, "cannot decompress \"{}\": {}", file_->identity().path,
                read.status().message());
  }
  bytes.resize(before + value_or_throw(read, sqlstate::io_error));
  has_ended_ = bytes.size() == before;
}

bool TextStream::fill(Array<char>& text, size_t size) {
  text.append(view(start_));
  start_.clear();
  Array<char> piece;
  while (text.size() < size && !has_ended_) {
    if (transcoder_) {
      piece.clear();
      append_bytes(piece, transcoded_piece);
      transcoder_->append(view(piece), has_ended_, text);
    } else {
      append_bytes(text, size - text.size());
    }
  }
  return !has_ended_;
}

}  // namespace trawl::text
