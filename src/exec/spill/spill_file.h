// Batches on disk. The file has no name, so it goes away however its query or its process ends.

#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "column/vector.h"

namespace trawl {

// Thread-safe.
class SpillFile {
 public:
  struct Block {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  // It is made at the first write. Errors name the directory.
  explicit SpillFile(std::string directory) : directory_(std::move(directory)) {}
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Writes the flat rows between each two neighbouring `cuts` as a block, which is empty for no
  // rows.
  std::vector<Block> write(const Batch& rows, Rows cuts);
  // As one block.
  Block write(const Batch& rows);
  // Flat, and charged to the account. The block is not empty.
  Batch read(Block block, std::span<const Type> types, const AccountPtr& account) const;
  // For a block with the types of the first that was written.
  Batch read(Block block, const AccountPtr& account) const { return read(block, types_, account); }

  uint64_t size() const { return size_; }

 private:
  void open(const Batch& first);
  [[noreturn]] void fail(std::string_view action, int cause) const;

  std::string directory_;
  std::once_flag opened_;
  int descriptor_ = -1;
  std::vector<Type> types_;
  std::atomic<uint64_t> size_ = 0;
};

}  // namespace trawl
