// Reads files of text in parallel, converting only the values that the query needs.

#pragma once

#include "plan/table_source.h"
#include "storage/multifile/table_layout.h"
#include "storage/text/text_file.h"

namespace trawl::text {

struct TextFiles {
  TextOptions options;
  std::vector<OpenedFile> files;
  // The children of this are the first fields of the table.
  Reading table;
  UnitedFiles layout;
};

// `files` outlives the result.
std::unique_ptr<BatchSource> scan_text(const TextFiles& files, ScanRequest request,
                                       const QueryContext& context);

// Decodes the chunk and parses it. Throws for a flaw, unless the options say to skip it.
std::unique_ptr<Records> parse_chunk(const ChunkPtr& chunk, const OpenedFile& file,
                                     const TextOptions& options, const QueryContext& context);

}  // namespace trawl::text
