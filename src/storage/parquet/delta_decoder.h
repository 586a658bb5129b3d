#pragma once

#include "base/buffer.h"
#include "storage/parquet/byte_reader.h"

namespace trawl::pq {

// Decodes one DELTA_BINARY_PACKED sequence of at most `most` values, and leaves `input` at its end.
// T is uint32_t or uint64_t. Each value depends on all before it, so none can be skipped.
template <class T>
Array<T> decode_deltas(ByteReader& input, size_t most, const AccountPtr& account);

}  // namespace trawl::pq
