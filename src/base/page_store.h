// Large blocks, straight from the kernel.
//
// Faulting in a fresh page costs more than most operators spend on it, so freed blocks are kept as
// spare, joined with their neighbours, and cut up again. Beyond a small reserve, whenever more is
// mapped, as much that is spare is unmapped. Spare memory does not give way to the heap, which
// holds small blocks and the host program's, so it has a limit too. What lies unused for some
// seconds goes back to the kernel.

#pragma once

#include <cstddef>

namespace trawl {

// `size` is a multiple of the page size. Null if the kernel refuses.
std::byte* take_pages(size_t size);
void give_pages(std::byte* pages, size_t size) noexcept;

// Keeps no more than this spare from now on, or than an earlier call said. The reserve stays.
void limit_spare_pages(size_t bytes);

}  // namespace trawl
