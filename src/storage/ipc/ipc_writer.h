#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "storage/table_writer.h"

namespace trawl {

enum class IpcFormat : uint8_t { File, Stream };

struct IpcWriteOptions {
  IpcFormat format = IpcFormat::File;
  // zstd, lz4, or uncompressed (also none), in any letter case.
  std::string compression = "uncompressed";
  std::optional<int> compression_level;
};

// Throws invalid_parameter_value for a bad option.
std::unique_ptr<TableWriter> make_ipc_writer(std::unique_ptr<OutputFile> file, const Schema& schema,
                                             const IpcWriteOptions& options);

}  // namespace trawl
