// What EXPLAIN ANALYZE reports: each node's rows, and its own time summed over the threads.

#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "base/cancellation.h"
#include "plan/plan.h"

namespace trawl {

// Thread-safe.
class NodeProfile {
 public:
  void add_rows(size_t rows) { rows_.fetch_add(rows, std::memory_order_relaxed); }
  void add_time(int64_t nanoseconds) {
    nanoseconds_.fetch_add(nanoseconds, std::memory_order_relaxed);
  }
  void add_details(Details details);

  Details report() const;

 private:
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<int64_t> nanoseconds_ = 0;
  mutable std::mutex mutex_;
  Details details_;
};

class Profile {
 public:
  NodeProfile& of(const Plan& node) { return nodes_[node.identity()]; }
  // Takes the time of a source that only waits for other nodes.
  NodeProfile& unreported() { return unreported_; }

  Details report(const Plan& node) const;

 private:
  std::unordered_map<const void*, NodeProfile> nodes_;
  NodeProfile unreported_;
};

// Adds its lifetime to a profile, if there is one.
class ScopedTimer {
 public:
  explicit ScopedTimer(NodeProfile* profile)
      : profile_(profile), start_(profile != nullptr ? monotonic_nanoseconds() : 0) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() {
    if (profile_ != nullptr) {
      profile_->add_time(monotonic_nanoseconds() - start_);
    }
  }

 private:
  NodeProfile* profile_;
  int64_t start_;
};

}  // namespace trawl
