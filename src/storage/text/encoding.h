// From the encodings that files come in to UTF-8.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"

struct UConverter;

namespace trawl::text {

// Converts a stream, piece by piece.
class Transcoder {
 public:
  // Throws invalid_parameter_value for a name that ICU does not know.
  explicit Transcoder(const std::string& encoding);

  bool is_from_utf8() const;
  // Bytes that are not valid in the encoding come out as a byte that is not valid in UTF-8.
  void append(std::string_view bytes, bool is_last, Array<char>& out);

 private:
  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;
  // What the last piece left of a surrogate pair.
  std::u16string units_;
};

// The encoding that a file's first bytes show by a byte order mark or by their zeros; else empty.
std::string marked_encoding(std::string_view start);

bool is_utf8(std::string_view bytes);

// Whether bytes that are not UTF-8 look like Western European text in Windows-1252, rather than
// like another script or damaged UTF-8.
bool is_western(std::string_view bytes);

}  // namespace trawl::text
