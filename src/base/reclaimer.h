// Memory that is given up on demand, such as a cache's.

#pragma once

#include <cstddef>
#include <functional>

#include "base/memory.h"

namespace trawl {

// While it exists, a charge that would pass the account's limit calls `give_up` before it fails.
class Reclaimer {
 public:
  // `give_up(bytes)` releases about that much if it can, and says whether it released anything. It
  // is called on any thread, and charges nothing.
  Reclaimer(const MemoryAccount& account, std::function<bool(size_t)> give_up);
  Reclaimer(const Reclaimer&) = delete;
  Reclaimer& operator=(const Reclaimer&) = delete;
  ~Reclaimer();

  // Whether any of the account's reclaimers released something.
  static bool reclaim(const MemoryAccount& account, size_t bytes);

 private:
  const MemoryAccount& account_;
  std::function<bool(size_t)> give_up_;
};

}  // namespace trawl
