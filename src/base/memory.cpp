#include "base/memory.h"

#include <utility>

#include "base/error.h"
#include "base/reclaimer.h"

namespace trawl {
namespace {

double megabytes(size_t bytes) {
  return static_cast<double>(bytes) / (1U << 20U);  // the MB of memory_limit
}

}  // namespace

MemoryAccount::MemoryAccount(std::shared_ptr<MemoryAccount> parent) : parent_(std::move(parent)) {}

void MemoryAccount::charge(size_t bytes) {
  const size_t limit = limit_;
  size_t before = used_;
  do {
    while (bytes > limit || before > limit - bytes) {
      const bool has_reclaimed =
          bytes <= limit && Reclaimer::reclaim(*this, before + bytes - limit);
      before = used_;
      if (!has_reclaimed && (bytes > limit || before > limit - bytes)) {
        throw error(sqlstate::out_of_memory,
                    "out of memory: {:.1f} MB more are needed, with {:.1f} MB of {:.1f} MB in use",
                    megabytes(bytes), megabytes(before), megabytes(limit))
            .with_hint("Raise memory_limit, or lower threads.");
      }
    }
  } while (!used_.compare_exchange_weak(before, before + bytes));

  if (parent_) {
    try {
      parent_->charge(bytes);
    } catch (const Error&) {
      used_ -= bytes;
      throw;
    }
  }
  size_t peak = peak_;
  while (peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes)) {
  }
}

void MemoryAccount::release(size_t bytes) noexcept {
  for (MemoryAccount* account = this; account != nullptr; account = account->parent_.get()) {
    account->used_ -= bytes;
  }
}

MemoryCharge::MemoryCharge(MemoryCharge&& other) noexcept
    : account_(std::move(other.account_)), bytes_(std::exchange(other.bytes_, 0)) {}

MemoryCharge& MemoryCharge::operator=(MemoryCharge&& other) noexcept {
  MemoryCharge taken(std::move(other));
  std::swap(account_, taken.account_);
  std::swap(bytes_, taken.bytes_);
  return *this;
}

MemoryCharge::~MemoryCharge() {
  if (account_ && bytes_ > 0) {
    account_->release(bytes_);
  }
}

void MemoryCharge::resize(size_t bytes) {
  if (account_ && bytes > bytes_) {
    account_->charge(bytes - bytes_);
  } else if (account_ && bytes < bytes_) {
    account_->release(bytes_ - bytes);
  }
  bytes_ = bytes;
}

}  // namespace trawl
