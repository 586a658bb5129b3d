// Cuts a file into chunks. This is the part of a scan that only one thread can do, so it does
// little.

#pragma once

#include "base/query_context.h"
#include "storage/text/text_file.h"
#include "storage/text/text_stream.h"

namespace trawl::text {

class ChunkReader {
 public:
  // The last chunk holds at least this much of the text, so that a footer is never cut.
  static constexpr size_t least_last_size = size_t{1} << 14U;

  // The arguments outlive the reader.
  ChunkReader(const OpenedFile& file, const TextOptions& options, const QueryContext& context);

  // Null at the end. There is at least one chunk, and it is not decoded yet.
  ChunkPtr next();

  uint64_t bytes_read() const { return stream_.bytes_read(); }

 private:
  void skip_lines(uint64_t count);

  const OpenedFile& file_;
  const QueryContext& context_;
  TextStream stream_;
  Array<char> pending_;
  uint64_t line_ = 1;
  bool is_first_ = true;
  bool has_ended_ = false;
};

// The start of a file, decoded, and cut at a line break if it has several.
Chunk read_head(std::shared_ptr<const InputFile> file, const TextOptions& options);

}  // namespace trawl::text
