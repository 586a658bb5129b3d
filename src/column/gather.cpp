#include "column/gather.h"

#include <cstring>

namespace trawl {
namespace {

// Calls `move.operator()<width>()`, so that each copy in its loop is one instruction.
template <class Mover>
void with_width(size_t width, const Mover& move) {
  switch (width) {
    case 0:
      return;
    case 1:
      return move.template operator()<1>();
    case 4:
      return move.template operator()<4>();
    case 8:
      return move.template operator()<8>();
    case 16:
      return move.template operator()<16>();
    default:
      internal_error("no physical type has this width");
  }
}

constexpr size_t prefetch_distance = 32;

// Whether the first few rows lie further apart than a processor's cache reaches.
bool misses_the_cache(Rows rows, size_t width) {
  constexpr size_t cache_bytes = size_t{32} << 20U;
  if (rows.size() <= prefetch_distance) {
    return false;
  }
  const auto [least, greatest] = std::ranges::minmax(rows.first(8));
  return (greatest - least) * width > cache_bytes;
}

}  // namespace

void gather(const void* source, size_t width, Rows rows, void* target) {
  with_width(width, [&]<size_t Width>() {
    const auto* from = static_cast<const std::byte*>(source);
    auto* to = static_cast<std::byte*>(target);
    const Row* positions = rows.data();
    const size_t count = rows.size();
    size_t done = 0;
    if (misses_the_cache(rows, Width)) {
      for (; done + prefetch_distance < count; ++done) {
        __builtin_prefetch(from + (positions[done + prefetch_distance] * Width));
        std::memcpy(to + (done * Width), from + (positions[done] * Width), Width);
      }
    }
#pragma GCC unroll 4
    for (size_t i = done; i < count; ++i) {
      std::memcpy(to + (i * Width), from + (positions[i] * Width), Width);
    }
  });
}

void scatter(const void* source, size_t width, Rows rows, void* target) {
  with_width(width, [&]<size_t Width>() {
    const auto* from = static_cast<const std::byte*>(source);
    auto* to = static_cast<std::byte*>(target);
    for (const Row row : rows) {
      std::memcpy(to + (row * Width), from, Width);
      from += Width;
    }
  });
}

void broadcast(const void* value, size_t width, size_t count, void* target) {
  with_width(width, [&]<size_t Width>() {
    std::array<std::byte, Width> copy;
    std::memcpy(copy.data(), value, Width);
    std::fill_n(static_cast<std::array<std::byte, Width>*>(target), count, copy);
  });
}

}  // namespace trawl
