// Uninitialized memory for column data and hash tables.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"

namespace trawl {

// A block of bytes. Blocks are recycled, so one per batch is cheap, and large ones use huge pages.
class Buffer {
 public:
  static constexpr size_t alignment = 64;
  // This many bytes past the end may be read and written, so that SIMD loops need no tail.
  static constexpr size_t padding = 64;

  Buffer() = default;
  explicit Buffer(size_t size, AccountPtr account = nullptr);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  const AccountPtr& account() const { return charge_.account(); }

  // Changes the size and keeps the first `kept` bytes.
  void reallocate(size_t size, size_t kept);

  // A pointer to the bytes that owns them.
  std::shared_ptr<std::byte> share() &&;

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
  MemoryCharge charge_;
};

// A growable array on a Buffer. Unlike std::vector it leaves new elements uninitialized.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  explicit Array(AccountPtr account) : buffer_(0, std::move(account)) {}
  explicit Array(size_t size, AccountPtr account = nullptr)
      : buffer_(size * sizeof(T), std::move(account)), size_(size) {}
  Array(Array&& other) noexcept
      : buffer_(std::move(other.buffer_)), size_(std::exchange(other.size_, 0)) {}
  Array& operator=(Array&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Array() = default;

  T* data() { return reinterpret_cast<T*>(buffer_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(buffer_.data()); }
  size_t size() const { return size_; }
  size_t capacity() const { return buffer_.size() / sizeof(T); }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  std::span<const T> first(size_t count) const { return {data(), count}; }

  void reserve(size_t count) {
    if (count > capacity()) [[unlikely]] {
      buffer_.reallocate(std::max(count, 2 * capacity()) * sizeof(T), size_ * sizeof(T));
    }
  }
  void resize(size_t count) {
    reserve(count);
    size_ = count;
  }
  void resize(size_t count, T fill) {
    const size_t old_size = std::min(size_, count);
    resize(count);
    std::fill(data() + old_size, end(), fill);
  }
  void assign(size_t count, T fill) {
    clear();
    resize(count, fill);
  }
  // Grows by `count` elements and returns the first of them.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T element) { *extend(1) = element; }
  void append(std::span<const T> elements) {
    std::copy_n(elements.data(), elements.size(), extend(elements.size()));
  }
  void clear() { size_ = 0; }

  Buffer release() && {
    size_ = 0;
    return std::move(buffer_);
  }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

}  // namespace trawl
