// The arrays that a segment's body consists of. Each is padded with zeros to a multiple of 16
// bytes, so that all can be used where they lie.

#pragma once

#include <algorithm>
#include <array>

#include "index/index_kind.h"

namespace trawl::indexing {

inline size_t padding_after(size_t section_size) {
  return (16 - (section_size % 16)) % 16;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_unsound() {
  throw error(sqlstate::data_corrupted, "the index segment's sections do not fit together")
      .with_hint("Drop the index and create it again.");
}

inline void require_sound(bool holds) {
  if (!holds) {
    fail_unsound();
  }
}

template <class T>
void write_section(std::span<const T> section, const ByteSink& write) {
  constexpr std::array<std::byte, 16> zeros{};
  write(std::as_bytes(section));
  write(std::span(zeros).first(padding_after(section.size_bytes())));
}

template <class T>
void write_section(const Array<T>& section, const ByteSink& write) {
  write_section(section.first(section.size()), write);
}

template <class T>
std::span<const T> take_section(std::span<const std::byte>& rest, uint64_t count) {
  require_sound(count <= rest.size() / sizeof(T));
  const std::span<const T> section(reinterpret_cast<const T*>(rest.data()), count);
  rest = rest.subspan(
      std::min(section.size_bytes() + padding_after(section.size_bytes()), rest.size()));
  return section;
}

}  // namespace trawl::indexing
