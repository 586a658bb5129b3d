#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/file.h"
#include "base/query_context.h"

namespace trawl {

enum class FileCompression : uint8_t { None, Gzip, Zstd };

// A file that compresses what is appended to it, on all threads. Each piece becomes a gzip member
// or a Zstandard frame, of which both formats allow any number. The context outlives the result.
std::unique_ptr<OutputFile> compress_output(std::unique_ptr<OutputFile> file,
                                            FileCompression compression, std::optional<int> level,
                                            const QueryContext& context);

}  // namespace trawl
