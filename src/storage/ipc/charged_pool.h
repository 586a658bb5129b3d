// Holds what Arrow decompresses to memory_limit. Its buffers outlive readers and queries, so the
// pool is one for the process, and the charge lasts only while a batch is being decoded.

#pragma once

#include "base/memory.h"

namespace arrow {
class MemoryPool;
}

namespace trawl {

// Arrow's default pool, but for the ChargedAllocations of the calling thread.
arrow::MemoryPool* charged_pool();

// While it lives, what its thread takes from that pool is charged to the account, or refused.
class ChargedAllocations {
 public:
  explicit ChargedAllocations(AccountPtr account);
  ChargedAllocations(const ChargedAllocations&) = delete;
  ChargedAllocations& operator=(const ChargedAllocations&) = delete;
  ~ChargedAllocations();

 private:
  MemoryCharge charge_;
  MemoryCharge* outer_;
};

}  // namespace trawl
