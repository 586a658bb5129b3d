#pragma once

#include <cstddef>
#include <vector>

#include "base/buffer.h"

namespace trawl {

// Hands out bytes that stay in place until the arena is destroyed. They are unaligned, and
// followed by at least Buffer::padding readable bytes.
class Arena {
 public:
  explicit Arena(AccountPtr account = nullptr) : account_(std::move(account)) {}

  char* allocate(size_t size) {
    if (size > remaining_) [[unlikely]] {
      add_block(size);
    }
    remaining_ -= size;
    return std::exchange(next_, next_ + size);
  }

  size_t allocated_bytes() const { return allocated_bytes_; }

 private:
  void add_block(size_t least_size);

  AccountPtr account_;
  std::vector<Buffer> blocks_;
  char* next_ = nullptr;
  size_t remaining_ = 0;
  size_t allocated_bytes_ = 0;
};

}  // namespace trawl
