#include "base/warnings.h"

#include <algorithm>
#include <utility>

namespace trawl {

void Warnings::add(std::string message) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(messages_, message) == messages_.end()) {
    messages_.push_back(std::move(message));
  }
}

std::vector<std::string> Warnings::take() {
  const std::scoped_lock lock(mutex_);
  const auto first = static_cast<ptrdiff_t>(std::exchange(taken_, messages_.size()));
  return {messages_.begin() + first, messages_.end()};
}

}  // namespace trawl
