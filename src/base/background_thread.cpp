#include "base/background_thread.h"

#include <pthread.h>

#include <csignal>
#include <exception>
#include <thread>

namespace trawl {

bool start_background_thread(std::function<void()> work) noexcept {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  bool has_started = true;
  try {
    std::thread([work = std::move(work)] {
      pthread_setname_np(pthread_self(), "trawl");
      work();
    }).detach();
  } catch (const std::exception&) {
    has_started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return has_started;
}

}  // namespace trawl
