// Tells when a join's build side has turned out too large for memory.

#pragma once

#include <atomic>

#include "exec/spill/spill_space.h"

namespace trawl::join {

// Thread-safe.
class BuildGate {
 public:
  // `space` outlives it.
  explicit BuildGate(const SpillSpace& space) : space_(space) {}

  // Counts rows that are about to be held, and closes for good if they are too many.
  void weigh(const Batch& rows);
  bool is_closed() const { return is_closed_; }

 private:
  const SpillSpace& space_;
  std::atomic<size_t> weight_ = 0;
  std::atomic<size_t> rows_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace trawl::join
