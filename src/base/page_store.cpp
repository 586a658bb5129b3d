#include "base/page_store.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "base/background_thread.h"
#include "base/numeric.h"

namespace trawl {
namespace {

constexpr size_t huge_page = size_t{2} << 20U;
constexpr size_t reserve_bytes = size_t{32} << 20U;
constexpr size_t most_extents = 512;
constexpr std::chrono::seconds decay_period{5};

// Mappings grow downwards, so taking the highest aligned part keeps them adjacent.
std::byte* map_huge_pages(size_t size) {
  void* mapping =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    return nullptr;
  }
  auto* start = static_cast<std::byte*>(mapping);
  const size_t lead = huge_page - (reinterpret_cast<uintptr_t>(start) % huge_page);
  munmap(start, lead);
  if (lead < huge_page) {
    munmap(start + lead + size, huge_page - lead);
  }
  madvise(start + lead, size, MADV_HUGEPAGE);
  return start + lead;
}

class PageStore {
 public:
  static PageStore& instance() {
    static auto* const store = new PageStore;
    return *store;
  }

  std::byte* take(size_t size) {
    std::unique_lock lock(mutex_);
    if (std::byte* pages = cut_best_fit(size)) {
      return pages;
    }
    const size_t whole = ceil_divide(size, huge_page) * huge_page;
    shed(whole, lock);
    lock.unlock();
    std::byte* pages = map_huge_pages(whole);
    if (pages != nullptr && whole > size) {
      give(pages + size, whole - size);
    }
    return pages;
  }

  void give(std::byte* pages, size_t size) {
    std::unique_lock lock(mutex_);
    if (!insert({pages, size})) {
      lock.unlock();
      munmap(pages, size);
      return;
    }
    if (spare_ > reserve_bytes && !is_decaying_) {
      is_decaying_ = start_background_thread([this] { decay(); });
    }
    const size_t limit = is_decaying_ ? limit_ : 0;
    shed(spare_ - std::min(spare_, limit), lock);
  }

  void limit(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    limit_ = std::min(limit_, bytes);
  }

 private:
  struct Extent {
    std::byte* begin;
    size_t size;

    std::byte* end() const { return begin + size; }
  };
  using Extents = std::vector<Extent>;

  PageStore() {
    extents_.reserve(most_extents);
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] {
                     instance().is_decaying_ = false;
                     instance().mutex_.unlock();
                   });
  }

  std::byte* cut(Extents::iterator extent, size_t size) {
    std::byte* pages = extent->begin;
    *extent = {pages + size, extent->size - size};
    if (extent->size == 0) {
      extents_.erase(extent);
    }
    spare_ -= size;
    unused_ = std::min(unused_, spare_);
    return pages;
  }

  std::byte* cut_best_fit(size_t size) {
    // The surplus of an extent that is too small wraps around.
    const auto best = std::ranges::min_element(
        extents_, {}, [&](const Extent& extent) { return extent.size - size; });
    return best == extents_.end() || best->size < size ? nullptr : cut(best, size);
  }

  // False if the list is full.
  bool insert(Extent freed) {
    const auto next = std::ranges::lower_bound(extents_, freed.begin, {}, &Extent::begin);
    const bool joins_next = next != extents_.end() && next->begin == freed.end();
    if (next != extents_.begin() && next[-1].end() == freed.begin) {
      next[-1].size += freed.size + (joins_next ? next->size : 0);
      if (joins_next) {
        extents_.erase(next);
      }
    } else if (joins_next) {
      *next = {freed.begin, freed.size + next->size};
    } else if (extents_.size() < most_extents) {
      extents_.insert(next, freed);
    } else {
      return false;
    }
    spare_ += freed.size;
    return true;
  }

  // Unmaps about so many bytes, the smallest extents first, but leaves the reserve.
  void shed(size_t bytes, std::unique_lock<std::mutex>& lock) {
    while (bytes > 0 && spare_ > reserve_bytes) {
      const auto smallest = std::ranges::min_element(extents_, {}, &Extent::size);
      const size_t wanted = std::min(bytes, spare_ - reserve_bytes);
      const size_t size = std::min(smallest->size, ceil_divide(wanted, huge_page) * huge_page);
      std::byte* pages = cut(smallest, size);
      bytes -= std::min(bytes, size);
      lock.unlock();
      munmap(pages, size);
      lock.lock();
    }
  }

  void decay() {
    std::unique_lock lock(mutex_);
    while (spare_ > reserve_bytes) {
      unused_ = spare_;
      lock.unlock();
      std::this_thread::sleep_for(decay_period);
      lock.lock();
      shed(unused_, lock);
    }
    is_decaying_ = false;
  }

  std::mutex mutex_;
  // By address. No two touch.
  Extents extents_;
  size_t spare_ = 0;
  // The least that has been spare in this period.
  size_t unused_ = 0;
  size_t limit_ = SIZE_MAX;
  bool is_decaying_ = false;
};

}  // namespace

std::byte* take_pages(size_t size) {
  return PageStore::instance().take(size);
}

void give_pages(std::byte* pages, size_t size) noexcept {
  PageStore::instance().give(pages, size);
}

void limit_spare_pages(size_t bytes) {
  PageStore::instance().limit(bytes);
}

}  // namespace trawl
