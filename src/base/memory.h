// Memory accounting. Whatever grows with the data is charged to an account; the batches in flight
// between operators are bounded by the batch size and are not.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace trawl {

// A database has one account and each query a child of it. Thread-safe.
class MemoryAccount {
 public:
  explicit MemoryAccount(std::shared_ptr<MemoryAccount> parent = nullptr);

  // Throws out_of_memory, and charges nothing, if this account or an ancestor would pass its limit.
  void charge(size_t bytes);
  void release(size_t bytes) noexcept;

  void set_limit(size_t bytes) { limit_ = bytes; }
  size_t limit() const { return limit_; }
  size_t used() const { return used_; }
  size_t peak() const { return peak_; }

 private:
  std::shared_ptr<MemoryAccount> parent_;
  std::atomic<size_t> limit_ = SIZE_MAX;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
};

using AccountPtr = std::shared_ptr<MemoryAccount>;

// Bytes charged to an account until this is destroyed. With no account it charges nothing.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  explicit MemoryCharge(AccountPtr account) : account_(std::move(account)) {}
  MemoryCharge(MemoryCharge&& other) noexcept;
  MemoryCharge& operator=(MemoryCharge&& other) noexcept;
  ~MemoryCharge();

  void resize(size_t bytes);
  void grow(size_t bytes) { resize(bytes_ + bytes); }
  size_t bytes() const { return bytes_; }
  const AccountPtr& account() const { return account_; }

 private:
  AccountPtr account_;
  size_t bytes_ = 0;
};

}  // namespace trawl
