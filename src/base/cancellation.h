#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace trawl {

// Nanoseconds on a clock that never goes back.
int64_t monotonic_nanoseconds();

// Stops a statement. Every loop that can run for long calls check(), about once per batch.
class Cancellation {
 public:
  // Safe in any thread and in a signal handler.
  void cancel() noexcept { cancelled_.store(true, std::memory_order_relaxed); }
  bool is_cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

  // These two are set while none of the statement's work runs.
  void set_timeout(int64_t nanoseconds);
  // `poll` is called about every 50 ms from check(), never on one of the scheduler's threads.
  // It may call cancel(), or throw.
  void set_poll(std::function<void()> poll);

  // Throws query_canceled after cancel() or once the timeout has passed.
  void check();

 private:
  std::atomic<bool> cancelled_ = false;
  int64_t deadline_ = 0;
  std::function<void()> poll_;
  int64_t next_poll_ = 0;
};

}  // namespace trawl
