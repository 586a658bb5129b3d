// Thrift allocates a list or a string at its stated size before it reads any of it.

#pragma once

#include <parquet/properties.h>

#include <algorithm>

namespace trawl::pq {

// For parsing so many bytes, in which each element takes at least one.
inline parquet::ReaderProperties thrift_limits(size_t size) {
  parquet::ReaderProperties properties;
  const auto within = [&](int32_t usual) {
    return static_cast<int32_t>(std::min<size_t>(size + 1, usual));
  };
  properties.set_thrift_container_size_limit(within(properties.thrift_container_size_limit()));
  properties.set_thrift_string_size_limit(within(properties.thrift_string_size_limit()));
  return properties;
}

}  // namespace trawl::pq
