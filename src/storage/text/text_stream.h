// A file's text from start to end: decompressed, converted to UTF-8 and without a byte order mark.
// Compression is told by the content, never by the name.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "storage/text/encoding.h"

namespace arrow::io {
class InputStream;
}

namespace trawl::text {

class TextStream {
 public:
  // With no `encoding` and no mark in the file, the bytes pass as they are.
  TextStream(std::shared_ptr<const InputFile> file, const std::string& encoding);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;
  ~TextStream();

  // Appends to `text` until it has at least `size` bytes. False if the file ends before that.
  bool fill(Array<char>& text, size_t size);

  bool is_encoding_known() const { return is_encoding_known_; }
  // Of the file as it is stored.
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  void append_bytes(Array<char>& bytes, size_t count);

  std::shared_ptr<const InputFile> file_;
  uint64_t bytes_read_ = 0;
  std::shared_ptr<void> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
  std::optional<Transcoder> transcoder_;
  // The text that was read to detect the encoding.
  Array<char> start_;
  bool is_encoding_known_ = false;
  bool has_ended_ = false;
};

}  // namespace trawl::text
