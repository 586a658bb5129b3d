#include "base/block_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/page_store.h"

namespace trawl {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool recycle = false;
#else
constexpr bool recycle = true;
#endif

constexpr size_t alignment = 64;
constexpr size_t smallest_block = 256;
constexpr size_t largest_small_block = size_t{256} << 10U;
constexpr size_t largest_block = size_t{1} << 46U;
constexpr size_t thread_store_bytes = size_t{4} << 20U;

// Four sizes for each power of two, so that at most a fifth of a block is waste.
struct SizeClass {
  size_t index;
  size_t bytes;
};

constexpr SizeClass size_class(size_t size) {
  const size_t last = std::max(size, smallest_block + 1) - 1;
  const size_t shift = std::bit_width(last) - 3;
  const size_t steps = (last >> shift) + 1;
  return {(4 * shift) + steps, steps << shift};
}

[[noreturn]] void refuse(size_t size) {
  throw error(sqlstate::out_of_memory, "out of memory: the system refused {} bytes", size);
}

std::byte* allocate_from_heap(size_t size) {
  void* block = nullptr;
  if (posix_memalign(&block, alignment, size) != 0) {
    refuse(size);
  }
  return static_cast<std::byte*>(block);
}

// Free lists that run through the blocks themselves.
class ThreadStore {
 public:
  ~ThreadStore() {
    for (FreeBlock*& list : lists_) {
      while (list != nullptr) {
        std::free(std::exchange(list, list->next));
      }
    }
    closed = true;
  }

  std::byte* take(SizeClass size) {
    FreeBlock*& list = lists_[size.index];
    if (list == nullptr) {
      return allocate_from_heap(size.bytes);
    }
    bytes_ -= size.bytes;
    return reinterpret_cast<std::byte*>(std::exchange(list, list->next));
  }

  void give(std::byte* block, SizeClass size) {
    if (bytes_ + size.bytes > thread_store_bytes) {
      evict_a_list();
    }
    bytes_ += size.bytes;
    lists_[size.index] = new (block) FreeBlock{lists_[size.index], size.bytes};
  }

  // Destructors that run after this thread's store is gone may still free blocks.
  static inline thread_local bool closed = false;

 private:
  struct FreeBlock {
    FreeBlock* next;
    size_t bytes;
  };

  // Takes the sizes in turn, so that those of an earlier query do not hold the store for ever.
  void evict_a_list() {
    do {
      next_evicted_ = (next_evicted_ + 1) % lists_.size();
    } while (lists_[next_evicted_] == nullptr);
    for (FreeBlock*& list = lists_[next_evicted_]; list != nullptr;) {
      bytes_ -= list->bytes;
      std::free(std::exchange(list, list->next));
    }
  }

  std::array<FreeBlock*, size_class(largest_small_block).index + 1> lists_{};
  size_t bytes_ = 0;
  size_t next_evicted_ = 0;
};

thread_local ThreadStore thread_store;

}  // namespace

std::byte* allocate_block(size_t size) {
  if (size > largest_block) {
    refuse(size);
  }
  if (!recycle) {
    return allocate_from_heap(size);
  }
  const SizeClass rounded = size_class(size);
  if (size > largest_small_block) {
    std::byte* pages = take_pages(rounded.bytes);
    if (pages == nullptr) {
      refuse(size);
    }
    return pages;
  }
  return ThreadStore::closed ? allocate_from_heap(rounded.bytes) : thread_store.take(rounded);
}

void free_block(std::byte* block, size_t size) noexcept {
  if (recycle && size > largest_small_block) {
    give_pages(block, size_class(size).bytes);
  } else if (recycle && !ThreadStore::closed) {
    thread_store.give(block, size_class(size));
  } else {
    std::free(block);
  }
}

}  // namespace trawl
