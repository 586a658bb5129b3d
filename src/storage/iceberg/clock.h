// The time as Iceberg's metadata and catalogs give it.

#pragma once

#include <chrono>
#include <cstdint>

namespace trawl::iceberg {

// Since 1970.
inline int64_t current_time_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace trawl::iceberg
