// What is known so far of whether a row has a match.

#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "column/vector.h"

namespace trawl::join {

// Ordered as OR combines them. Each has the bits of those before it.
enum class Verdict : uint8_t { False = 0, Unknown = 1, True = 3 };

// The build rows' verdicts, which all probing threads raise.
class SharedVerdicts {
 public:
  SharedVerdicts(size_t rows, const AccountPtr& account) : bytes_(account) {
    bytes_.assign(rows, 0);
  }

  bool has_reached(Row row, Verdict verdict) {
    return at(row).load(std::memory_order_relaxed) >= static_cast<uint8_t>(verdict);
  }

  // Writes only what changes, so that threads go on sharing the cache lines of popular rows.
  void raise(Row row, Verdict verdict) {
    if (has_reached(row, verdict)) {
      return;
    }
    if (verdict == Verdict::True) {
      at(row).store(static_cast<uint8_t>(verdict), std::memory_order_relaxed);
    } else {
      at(row).fetch_or(static_cast<uint8_t>(verdict), std::memory_order_relaxed);
    }
  }

  // Makes the verdict True, and tells whether it was False.
  bool claim(Row row) {
    return at(row).exchange(static_cast<uint8_t>(Verdict::True), std::memory_order_relaxed) == 0;
  }

  // Once probing has ended.
  std::span<const Verdict> range(size_t first, size_t count) const {
    return {reinterpret_cast<const Verdict*>(bytes_.data()) + first, count};
  }

 private:
  std::atomic_ref<uint8_t> at(Row row) { return std::atomic_ref(bytes_[row]); }

  Array<uint8_t> bytes_;
};

}  // namespace trawl::join
