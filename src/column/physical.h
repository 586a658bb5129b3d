// The C++ types behind PhysicalType, and SQL's equality and order on them.

#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "base/numeric.h"
#include "column/type.h"

namespace trawl {

// Sixteen bytes for a string: its size, then either the string itself, zero-padded, or its first
// four bytes and a pointer. Most comparisons end without following the pointer.
class StringView {
 public:
  static constexpr uint32_t inline_capacity = 12;

  StringView() = default;
  // Copies a short string, and points at a long one.
  StringView(const char* data, size_t size) : size_(static_cast<uint32_t>(size)) {
    if (size > inline_capacity) {
      std::memcpy(bytes_, data, 4);
      std::memcpy(bytes_ + 4, static_cast<const void*>(&data), sizeof(data));
    } else if (size > 0) {
      std::memcpy(bytes_, data, size);
    }
  }
  explicit StringView(std::string_view text) : StringView(text.data(), text.size()) {}

  // The same without calls, where 12 bytes at `data` may be read whatever the size.
  static StringView from_padded(const char* data, uint32_t size) {
    uint32_t prefix = 0;
    uint64_t rest = 0;
    std::memcpy(&prefix, data, 4);
    std::memcpy(&rest, data + 4, 8);
    prefix &= size >= 4 ? ~0U : (1U << (8 * size)) - 1;
    rest &= size <= 4 ? 0 : ~uint64_t{0} >> ((8 * (inline_capacity - size)) & 63U);
    rest = size > inline_capacity ? reinterpret_cast<uintptr_t>(data) : rest;
    StringView view;
    view.size_ = size;
    std::memcpy(view.bytes_, &prefix, 4);
    std::memcpy(view.bytes_ + 4, &rest, 8);
    return view;
  }

  uint32_t size() const { return size_; }
  bool is_inline() const { return size_ <= inline_capacity; }
  // For a short string this points into the view itself, so call it on no temporary copy.
  const char* data() const {
    const char* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), bytes_ + 4, sizeof(pointer));
    return is_inline() ? bytes_ : pointer;
  }
  std::string_view text() const& { return {data(), size_}; }
  std::string_view text() const&& = delete;

  // The size with the first four bytes, and the other eight bytes.
  uint64_t head() const { return word(0); }
  uint64_t tail() const { return word(8); }

  bool operator==(const StringView& other) const {
    return head() == other.head() &&
           (tail() == other.tail() ||
            (!is_inline() && std::memcmp(data(), other.data(), size_) == 0));
  }
  bool operator<(const StringView& other) const {
    const uint32_t mine = __builtin_bswap32(static_cast<uint32_t>(head() >> 32U));
    const uint32_t theirs = __builtin_bswap32(static_cast<uint32_t>(other.head() >> 32U));
    return mine != theirs ? mine < theirs : text() < other.text();
  }

 private:
  uint64_t word(size_t offset) const {
    uint64_t result = 0;
    std::memcpy(&result, reinterpret_cast<const char*>(this) + offset, 8);
    return result;
  }

  alignas(8) uint32_t size_ = 0;
  char bytes_[inline_capacity] = {};
};

// Laid out as Arrow's month-day-nanosecond interval.
struct Interval {
  static constexpr int64_t nanoseconds_per_day = 86'400'000'000'000;

  int32_t months = 0;
  int32_t days = 0;
  int64_t nanoseconds = 0;

  // Intervals compare by this: a month is 30 days and a day 24 hours, as in PostgreSQL.
  Int128 span() const {
    return (Int128{(int64_t{months} * 30) + days} * nanoseconds_per_day) + nanoseconds;
  }
  bool operator==(const Interval& other) const { return span() == other.span(); }
  bool operator<(const Interval& other) const { return span() < other.span(); }
};

// A list's elements, as a range of the child vector. Ranges may overlap and be in any order.
struct ListEntry {
  uint32_t offset = 0;
  uint32_t length = 0;
};

// NaN equals itself and is above every number, and -0.0 equals 0.0.
template <class T>
bool sql_equal(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return (a == b) | ((a != a) & (b != b));
  } else {
    return a == b;
  }
}

template <class T>
bool sql_less(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return (a < b) | ((a == a) & (b != b));
  } else {
    return a < b;
  }
}

// Calls `visit.operator()<T>()` with the C++ type of a physical type that is not nested:
//   visit_scalar_type(type.physical(), [&]<class T>() { .. });
template <class Visitor>
decltype(auto) visit_scalar_type(PhysicalType type, const Visitor& visit) {
  switch (type) {
    case PhysicalType::Bool:
      return visit.template operator()<uint8_t>();
    case PhysicalType::Int32:
      return visit.template operator()<int32_t>();
    case PhysicalType::Int64:
      return visit.template operator()<int64_t>();
    case PhysicalType::Int128:
      return visit.template operator()<Int128>();
    case PhysicalType::Float:
      return visit.template operator()<float>();
    case PhysicalType::Double:
      return visit.template operator()<double>();
    case PhysicalType::Interval:
      return visit.template operator()<Interval>();
    case PhysicalType::String:
      return visit.template operator()<StringView>();
    case PhysicalType::List:
    case PhysicalType::Struct:
      break;
  }
  internal_error("a nested type reached a kernel for scalars");
}

}  // namespace trawl
