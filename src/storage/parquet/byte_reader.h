// Bytes from a file, and reading them without trusting any length that they state.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/error.h"
#include "column/vector.h"

namespace trawl::pq {

using ByteSpan = std::span<const std::byte>;

// Bytes that are followed by Buffer::padding readable ones.
struct SharedBytes {
  ByteSpan bytes;
  Owner owner;
};

inline SharedBytes share_bytes(Buffer buffer) {
  const ByteSpan bytes(buffer.data(), buffer.size());
  return {bytes, std::move(buffer).share()};
}

// The scan adds the names of the file and the column.
[[noreturn, gnu::cold, gnu::noinline]] inline void damaged(std::string_view what) {
  throw error(sqlstate::data_corrupted, "{}", what);
}

inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) [[unlikely]] {
    damaged(otherwise);
  }
}

template <class T>
T load(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof(T));
  return value;
}

class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(ByteSpan bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  size_t remaining() const { return end_ - next_; }
  ByteSpan rest() const { return {next_, end_}; }

  ByteSpan take(uint64_t size) {
    expect(size <= remaining(), "a page ends in the middle of its data");
    next_ += size;
    return {next_ - size, size};
  }

  template <class T>
  T read() {
    return load<T>(take(sizeof(T)).data());
  }

  // Seven bits to a byte, lowest first.
  uint64_t read_varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    damaged("an integer is too long");
  }

  int64_t read_zigzag() {
    const uint64_t value = read_varint();
    return static_cast<int64_t>((value >> 1U) ^ -(value & 1U));
  }

 private:
  const std::byte* next_ = nullptr;
  const std::byte* end_ = nullptr;
};

}  // namespace trawl::pq
