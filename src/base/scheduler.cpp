#include "base/scheduler.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "base/background_thread.h"
#include "base/numeric.h"

namespace trawl {
namespace {

thread_local bool is_pool_thread = false;

// The phases of a query follow each other sooner than a sleeping thread wakes, so a thread that
// has to wait spins first.
template <class Condition>
void spin_until(const Condition& holds) {
  constexpr int64_t spin_nanoseconds = 100'000;
  const int64_t end = monotonic_nanoseconds() + spin_nanoseconds;
  while (!holds() && monotonic_nanoseconds() < end) {
    std::this_thread::yield();
  }
}

// One call of parallel_for. It lives on the caller's stack.
class Job {
 public:
  Job(size_t count, const std::function<void(size_t)>& task, Cancellation& cancellation)
      : count_(count), task_(task), cancellation_(cancellation) {}

  void work() {
    for (size_t index = next_++; index < count_ && !failed_; index = next_++) {
      attempt([&] { task_(index); });
    }
  }

  void check_cancellation() {
    attempt([&] { cancellation_.check(); });
  }

  void rethrow() const {
    if (failed_) {
      std::rethrow_exception(failure_);
    }
  }

  // Both change under the pool's mutex.
  size_t helpers_wanted = 0;
  std::atomic<size_t> helpers_working = 0;

 private:
  template <class Action>
  void attempt(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) {
        failure_ = std::current_exception();
        cancellation_.cancel();
      }
    }
  }

  size_t count_;
  const std::function<void(size_t)>& task_;
  Cancellation& cancellation_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

class Pool {
 public:
  // Never destroyed, since its threads outlive main(). A forked child has none of them, and gets a
  // new pool.
  static Pool& instance() {
    static Pool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
      return new Pool;
    }();
    return *pool;
  }

  void run(Job& job, size_t helpers) {
    offer(job, helpers);
    job.work();
    withdraw(job);
  }

 private:
  void offer(Job& job, size_t helpers) {
    {
      const std::scoped_lock lock(mutex_);
      start_threads(helpers);
      job.helpers_wanted = helpers;
      offered_.push_back(&job);
      has_offers_ = true;
    }
    job_offered_.notify_all();
  }

  void withdraw(Job& job) {
    std::unique_lock lock(mutex_);
    remove_offer(job);
    lock.unlock();
    const auto finished = [&] { return job.helpers_working == 0; };
    spin_until(finished);
    lock.lock();
    while (!helper_left_.wait_for(lock, std::chrono::milliseconds(10), finished)) {
      lock.unlock();
      job.check_cancellation();
      lock.lock();
    }
  }

  void remove_offer(Job& job) {
    std::erase(offered_, &job);
    has_offers_ = !offered_.empty();
  }

  // Where the system allows no more, those that exist do the work, or the caller alone.
  void start_threads(size_t wanted) {
    while (threads_ < wanted && start_background_thread([this] { serve(); })) {
      ++threads_;
    }
  }

  [[noreturn]] void serve() {
    is_pool_thread = true;
    while (true) {
      spin_until([&] { return has_offers_.load(); });
      std::unique_lock lock(mutex_);
      job_offered_.wait(lock, [&] { return !offered_.empty(); });
      Job& job = *offered_.front();
      ++job.helpers_working;
      if (--job.helpers_wanted == 0) {
        remove_offer(job);
      }
      lock.unlock();
      job.work();
      lock.lock();
      --job.helpers_working;
      helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable job_offered_;
  std::condition_variable helper_left_;
  std::vector<Job*> offered_;
  std::atomic<bool> has_offers_ = false;
  size_t threads_ = 0;
};

size_t count_cores() {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : std::thread::hardware_concurrency();
  // The file holds "quota period", or "max period" where there is no quota.
  std::ifstream limits("/sys/fs/cgroup/cpu.max");
  size_t quota = 0;
  size_t period = 0;
  if (limits >> quota >> period && period > 0) {
    cores = std::min(cores, ceil_divide(quota, period));
  }
  return std::max<size_t>(cores, 1);
}

}  // namespace

void parallel_for(const QueryContext& context, size_t count,
                  const std::function<void(size_t)>& task) {
  Job job(count, task, *context.cancellation);
  const size_t threads = std::min(context.threads, count);
  if (threads > 1) {
    Pool::instance().run(job, threads - 1);
  } else {
    job.work();
  }
  job.rethrow();
}

bool on_scheduler_thread() {
  return is_pool_thread;
}

size_t available_cores() {
  static const size_t cores = count_cores();
  return cores;
}

}  // namespace trawl
