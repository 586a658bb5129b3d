#include "python/native/interpreter.h"

#include <unistd.h>

#include <exception>
#include <utility>

namespace trawl::python {
namespace {

// What a signal handler raised during this thread's current call into the engine.
thread_local std::exception_ptr raised_by_handler;

PollAction run_signal_handlers(const Progress& /*progress*/) {
  if (gettid() != getpid()) {  // Python runs them on the main thread alone
    return PollAction::Continue;
  }
  const nb::gil_scoped_acquire lock;
  if (!raised_by_handler && PyErr_CheckSignals() != 0) {
    raised_by_handler = std::make_exception_ptr(nb::python_error());
  }
  return raised_by_handler ? PollAction::Cancel : PollAction::Continue;
}

void throw_if_handler_raised() {
  if (raised_by_handler) {
    std::rethrow_exception(std::exchange(raised_by_handler, nullptr));
  }
}

}  // namespace

ReleasedLock::ReleasedLock()
    : state_(Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : nullptr) {}

ReleasedLock::~ReleasedLock() {
  if (!state_) {
    return;
  }
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the
    // process. Later versions leave the thread asleep, and so do we.
    while (true) {
      pause();
    }
  }
}

ExecuteOptions interruptible() {
  return {.poll = run_signal_handlers};
}

void call_engine(const std::function<void()>& work) {
  try {
    const ReleasedLock released;
    work();
  } catch (...) {
    throw_if_handler_raised();
    throw;
  }
  throw_if_handler_raised();
}

void defer_interrupt() {
  if (std::exchange(raised_by_handler, nullptr)) {
    PyErr_SetInterrupt();
  }
}

}  // namespace trawl::python
