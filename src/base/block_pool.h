// The allocator behind Buffer.
//
// A vectorized engine frees and allocates the same few sizes for every batch. malloc gives such
// blocks back to the kernel and faults them in again, so they are recycled here instead: small ones
// by each thread, up to a bound, and large ones by the process (see page_store.h).

#pragma once

#include <cstddef>

namespace trawl {

// Aligned to 64 bytes. Throws out_of_memory.
std::byte* allocate_block(size_t size);

// `size` is what the block was allocated with. Any thread may free it.
void free_block(std::byte* block, size_t size) noexcept;

}  // namespace trawl
