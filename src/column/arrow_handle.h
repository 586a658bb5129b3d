#pragma once

#include <utility>

#include "trawl/arrow_abi.h"

namespace trawl {

// Owns an ArrowSchema, ArrowArray or ArrowArrayStream. It starts released, for a producer to fill.
template <class T>
class ArrowHandle {
 public:
  ArrowHandle() = default;
  // Moves from `source`, which is left released.
  explicit ArrowHandle(T* source) : value_(*source) { source->release = nullptr; }
  ArrowHandle(ArrowHandle&& other) noexcept : ArrowHandle(other.get()) {}
  ArrowHandle& operator=(ArrowHandle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~ArrowHandle() {
    if (!is_released()) {
      value_.release(&value_);
    }
  }

  bool is_released() const { return value_.release == nullptr; }
  T* get() { return &value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }
  const T& operator*() const { return value_; }

  void move_to(T* target) {
    *target = value_;
    value_.release = nullptr;
  }

 private:
  T value_{};
};

}  // namespace trawl
