// Ctrl-C: it cancels the running statement and breaks off a wait for input.

#pragma once

#include "trawl/connection.h"

namespace trawl::shell {

// Handles SIGINT for as long as it lives. There is one at a time.
class InterruptHandler {
 public:
  explicit InterruptHandler(Connection& connection);
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

  // Whether Ctrl-C was pressed since the last reset().
  bool was_pressed() const;
  void reset();
};

}  // namespace trawl::shell
