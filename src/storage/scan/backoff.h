#pragma once

#include <algorithm>
#include <cstddef>

namespace trawl {

// Rations a way of skipping that costs something: once it has failed several times in a row, it is
// tried ever more seldom, until it helps again.
class Backoff {
 public:
  bool should_try() {
    if (rest_left_ == 0) {
      return true;
    }
    --rest_left_;
    return false;
  }

  void succeed() { failures_ = 0; }
  void fail() {
    ++failures_;
    rest_left_ = failures_ > free_failures ? std::min(failures_ - free_failures, longest_rest) : 0;
  }

 private:
  static constexpr size_t free_failures = 4;
  static constexpr size_t longest_rest = 7;

  size_t failures_ = 0;
  size_t rest_left_ = 0;
};

}  // namespace trawl
