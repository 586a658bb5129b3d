#pragma once

#include "storage/parquet/byte_reader.h"

namespace trawl::pq {

// A processor that runs one also runs those before it.
enum class SnappyDecoder : uint8_t { Library, Avx2, Avx512 };

SnappyDecoder best_snappy_decoder();

// False unless `input` is valid and holds exactly `output.size()` bytes. Both are followed by a
// Buffer's padding.
bool inflate_snappy(ByteSpan input, std::span<std::byte> output, SnappyDecoder decoder);
// With the decoder that suits the input.
bool inflate_snappy(ByteSpan input, std::span<std::byte> output);

// Stops when `output` is full, so `input` may be cut short. False if it is invalid, or if that
// would take an element from its last four bytes or beyond. It is for a few bytes, and slow.
bool inflate_snappy_start(ByteSpan input, std::span<std::byte> output);

}  // namespace trawl::pq
