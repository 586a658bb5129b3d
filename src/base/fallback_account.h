// Kernels allocate with no account, since a batch is small as a rule. One of long strings or lists,
// as repeat() makes them, is not, and must not outgrow the memory limit unseen.

#pragma once

#include "base/memory.h"

namespace trawl {

// While this lives, the large buffers that its thread makes with no account are charged to
// `account`.
class FallbackAccount {
 public:
  explicit FallbackAccount(const AccountPtr& account);
  ~FallbackAccount();
  FallbackAccount(const FallbackAccount&) = delete;
  FallbackAccount& operator=(const FallbackAccount&) = delete;

  // Null for a small buffer, or if the thread has no fallback.
  static AccountPtr for_buffer(size_t size);

 private:
  const AccountPtr* outer_;
};

}  // namespace trawl
