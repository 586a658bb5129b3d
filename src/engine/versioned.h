#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace trawl {

// A value that threads share by copying on write. Readers keep the version that they took.
template <class T>
class Versioned {
 public:
  explicit Versioned(std::shared_ptr<const T> value = std::make_shared<const T>())
      : current_(std::move(value)) {}

  std::shared_ptr<const T> snapshot() const {
    const std::scoped_lock lock(current_mutex_);
    return current_;
  }

  // Applies `change` to a copy, which becomes current unless it throws. Writers take turns.
  template <class Change>
  void update(const Change& change) {
    // Destroyed after the locks are let go, since it may own a caller's objects.
    std::shared_ptr<const T> replaced;
    const std::scoped_lock writer(writer_mutex_);
    replaced = snapshot();
    auto changed = std::make_shared<T>(*replaced);
    change(*changed);
    const std::scoped_lock lock(current_mutex_);
    current_ = std::move(changed);
  }

 private:
  std::mutex writer_mutex_;
  mutable std::mutex current_mutex_;
  std::shared_ptr<const T> current_;
};

}  // namespace trawl
