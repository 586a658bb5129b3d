// Sums up the lines that a scan passed over, for a warning.

#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "storage/text/chunk.h"

namespace trawl::text {

// Thread-safe.
class SkippedLines {
 public:
  // The flaws are in order. `file` is the file's place among the table's.
  void add(size_t file, const Chunk& chunk, std::span<const Flaw> flaws);

  uint64_t count() const;
  // How many there were, and the first few with their causes.
  std::string describe() const;

 private:
  mutable std::mutex mutex_;
  uint64_t count_ = 0;
  std::map<std::pair<size_t, uint64_t>, std::string> first_;
};

}  // namespace trawl::text
