#include "storage/ipc/charged_pool.h"

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <utility>

#include "base/error.h"

namespace trawl {
namespace {

thread_local MemoryCharge* present_charge = nullptr;

arrow::Status charge(int64_t bytes) {
  try {
    if (present_charge != nullptr && bytes > 0) {
      present_charge->grow(bytes);
    }
    return arrow::Status::OK();
  } catch (const Error& refusal) {
    return arrow::Status::OutOfMemory(refusal.message());
  }
}

class ChargedPool final : public arrow::ProxyMemoryPool {
 public:
  ChargedPool() : ProxyMemoryPool(arrow::default_memory_pool()) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(charge(size));
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** bytes) override {
    ARROW_RETURN_NOT_OK(charge(new_size - old_size));
    return ProxyMemoryPool::Reallocate(old_size, new_size, alignment, bytes);
  }
};

}  // namespace

arrow::MemoryPool* charged_pool() {
  // Never destroyed, as a result may be freed after static objects are.
  static auto* const pool = new ChargedPool();
  return pool;
}

ChargedAllocations::ChargedAllocations(AccountPtr account)
    : charge_(std::move(account)), outer_(std::exchange(present_charge, &charge_)) {}

ChargedAllocations::~ChargedAllocations() {
  present_charge = outer_;
}

}  // namespace trawl
