// What a statement has to tell its user short of failing.

#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace trawl {

// Thread-safe. Whoever may have much to say sums it up: each warning reaches a person.
class Warnings {
 public:
  // A message that was added before is dropped.
  void add(std::string message);
  // Those added since the last call, in order.
  std::vector<std::string> take();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
  size_t taken_ = 0;
};

}  // namespace trawl
