// How the engine lives beside Python's global lock and its signal handlers.
//
// The engine is never entered with the lock held: its threads may need the lock to read a
// registered frame, and would wait for ever.

#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>

#include "trawl/result.h"

namespace trawl::python {

namespace nb = nanobind;

// Lets go of the lock for a scope, if this thread holds it.
class ReleasedLock {
 public:
  ReleasedLock();
  ReleasedLock(const ReleasedLock&) = delete;
  ReleasedLock& operator=(const ReleasedLock&) = delete;
  ~ReleasedLock();

 private:
  PyThreadState* state_;
};

// Options under which a statement runs Python's signal handlers, and stops if one raises.
ExecuteOptions interruptible();

// Runs `work` without the lock. If a signal handler raised meanwhile, as Ctrl-C's does, that
// exception is thrown in place of the statement's cancellation.
void call_engine(const std::function<void()>& work);

template <typename Work>
auto engine_result(const Work& work) {
  std::optional<decltype(work())> result;
  call_engine([&] { result.emplace(work()); });
  return std::move(result).value();
}

// For when another library reads our stream and no exception can pass through it: has Python raise
// KeyboardInterrupt anew once it is back in control. Needs no lock.
void defer_interrupt();

}  // namespace trawl::python
