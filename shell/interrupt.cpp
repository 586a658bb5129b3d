#include "shell/interrupt.h"

#include <atomic>
#include <csignal>

namespace trawl::shell {
namespace {

std::atomic<Connection*> target = nullptr;
std::atomic<bool> pressed = false;

void on_interrupt(int /*signal*/) {
  pressed = true;
  target.load()->interrupt();
}

}  // namespace

InterruptHandler::InterruptHandler(Connection& connection) {
  target = &connection;
  struct sigaction action = {};  // without SA_RESTART, so that a blocked read returns
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

InterruptHandler::~InterruptHandler() {
  std::signal(SIGINT, SIG_DFL);
}

bool InterruptHandler::was_pressed() const {
  return pressed;
}

void InterruptHandler::reset() {
  pressed = false;
}

}  // namespace trawl::shell
