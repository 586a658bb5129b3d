// A piece of a file's text that holds whole records, so that any thread can parse it.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

namespace trawl::text {

struct Chunk {
  std::string_view text() const { return {bytes.data(), bytes.size()}; }
  uint64_t line_at(size_t offset) const;
  Error error_at(size_t offset, SqlState state, std::string_view cause) const;

  // Checks that the text is UTF-8, and converts it if it has no known encoding and is Windows-1252.
  void decode();

  std::string path;
  Array<char> bytes;
  // For values that had to be unescaped. Vectors keep the whole chunk alive.
  Arena strings;
  uint64_t first_line = 1;
  bool is_first = false;
  bool is_last = false;
  bool is_encoding_known = false;
  // Set by decode(). The parser then has to find the records that are to blame.
  bool has_invalid_text = false;
};

using ChunkPtr = std::shared_ptr<Chunk>;

// A record that cannot be read.
struct Flaw {
  static Flaw invalid_text(size_t offset);

  size_t offset;
  std::string cause;
  // What to do about it, other than to skip it.
  std::string_view hint;
  SqlState state = sqlstate::bad_file_format;
};

Error error_at_line(std::string_view path, uint64_t line, SqlState state, std::string_view cause);

// The start of a value, in quotes, for a message.
std::string quote_value(std::string_view value);

}  // namespace trawl::text
