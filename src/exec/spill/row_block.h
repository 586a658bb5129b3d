// Rows as bytes, for a spill file or for another process of the same release.

#pragma once

#include <span>
#include <vector>

#include "column/vector.h"

namespace trawl {

// `rows` are flat.
void append_block(const Batch& rows, size_t first, size_t count, Array<std::byte>& bytes);
// It trusts the bytes. The rows are flat, and keep them.
Batch read_block(Buffer bytes, std::span<const Type> types, const AccountPtr& account);

// The order in which rows are cut into a block for each bucket.
struct Buckets {
  Array<Row> order;
  // Where each bucket begins in it, and then its end.
  std::vector<Row> starts;
};

// Stable. Each row's bucket is below `count`.
Buckets sort_into_buckets(std::span<const uint64_t> buckets, size_t count,
                          const AccountPtr& account);

}  // namespace trawl
