#include "base/buffer.h"

#include <cstdint>

#include "base/block_pool.h"
#include "base/fallback_account.h"

namespace trawl {
namespace {

// What an empty buffer points at, so that it too has padding and needs no allocation.
alignas(Buffer::alignment) std::byte no_bytes[Buffer::padding];

size_t padded(size_t size) {
  return std::min(size, SIZE_MAX - Buffer::padding) + Buffer::padding;
}

}  // namespace

Buffer::Buffer(size_t size, AccountPtr account)
    : data_(no_bytes), charge_(account ? std::move(account) : FallbackAccount::for_buffer(size)) {
  if (size > 0) {
    charge_.resize(size);
    data_ = allocate_block(padded(size));
    size_ = size;
  }
}

Buffer::Buffer(Buffer&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      charge_(std::move(other.charge_)) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(data_, taken.data_);
  std::swap(size_, taken.size_);
  std::swap(charge_, taken.charge_);
  return *this;
}

Buffer::~Buffer() {
  if (size_ > 0) {
    free_block(data_, padded(size_));
  }
}

void Buffer::reallocate(size_t size, size_t kept) {
  Buffer replacement(size, account());
  if (kept > 0) {
    std::memcpy(replacement.data_, data_, kept);
  }
  *this = std::move(replacement);
}

std::shared_ptr<std::byte> Buffer::share() && {
  std::byte* data = data_;
  return {std::make_shared<Buffer>(std::move(*this)), data};
}

}  // namespace trawl
