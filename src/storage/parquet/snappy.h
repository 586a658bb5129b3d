#pragma once

#include "storage/parquet/byte_reader.h"

namespace trawl::pq {

// False unless `input` is valid and holds exactly `output.size()` bytes. Both are followed by a
// Buffer's padding.
bool inflate_snappy(ByteSpan input, std::span<std::byte> output);

}  // namespace trawl::pq
