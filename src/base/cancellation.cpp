#include "base/cancellation.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/scheduler.h"

namespace trawl {
namespace {

constexpr int64_t poll_interval = 50'000'000;

}  // namespace

int64_t monotonic_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Cancellation::set_timeout(int64_t nanoseconds) {
  deadline_ = nanoseconds > 0 ? monotonic_nanoseconds() + std::min(nanoseconds, INT64_MAX / 2) : 0;
}

void Cancellation::set_poll(std::function<void()> poll) {
  poll_ = std::move(poll);
  if (next_poll_ == 0) {
    next_poll_ = monotonic_nanoseconds() + poll_interval;
  }
}

void Cancellation::check() {
  const bool polls = poll_ && !on_scheduler_thread();
  if (polls || deadline_ != 0) {
    const int64_t now = monotonic_nanoseconds();
    if (deadline_ != 0 && now > deadline_) {
      throw error(sqlstate::query_canceled, "the statement was cancelled by statement_timeout");
    }
    if (polls && now >= next_poll_) {
      next_poll_ = now + poll_interval;
      poll_();
    }
  }
  if (is_cancelled()) {
    throw error(sqlstate::query_canceled, "the statement was cancelled");
  }
}

}  // namespace trawl
