#pragma once

#include <cstdint>
#include <span>

#include "base/file.h"

namespace trawl {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// A file for which each request takes long, and which therefore wants to know of reads beforehand.
class ReadAheadFile : public InputFile {
 public:
  // Once one of these ranges is read, most of all of them will be, each from front to back.
  virtual void expect_reads(std::span<const ByteRange> ranges) const = 0;
};

// Null for a file that needs no telling.
inline const ReadAheadFile* as_read_ahead(const InputFile& file) {
  return dynamic_cast<const ReadAheadFile*>(&file);
}

}  // namespace trawl
