// Ends a join's build side early, if it turns out too large for memory.

#pragma once

#include <atomic>
#include <memory>

#include "exec/spill/spill_space.h"
#include "exec/stream.h"

namespace trawl::join {

class BuildGate {
 public:
  explicit BuildGate(SpillSpacePtr space) : space_(std::move(space)) {}

  // The gate outlives the stream.
  void install(Stream& stream);
  // If so, the stream has not given all its rows.
  bool is_closed() const { return is_closed_; }

 private:
  class Source;
  class Scale;

  SpillSpacePtr space_;
  std::atomic<size_t> weight_ = 0;
  std::atomic<size_t> rows_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace trawl::join
