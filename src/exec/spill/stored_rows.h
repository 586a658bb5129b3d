// Rows that are read by position, from memory or from pages on disk.
//
// Nothing is cached: a read fetches the pages that it touches. That suits readers that ask for a
// batch of neighbouring rows at a time, and lets any number of threads read.

#pragma once

#include <memory>
#include <vector>

#include "exec/spill/spill_file.h"

namespace trawl {

class StoredRows {
 public:
  // In memory. The rows are flat, as are all results.
  explicit StoredRows(Batch rows = {}) : size_(rows.size), rows_(std::move(rows)) {}
  // On disk, and so far empty. The file may hold other things too.
  explicit StoredRows(std::shared_ptr<SpillFile> file) : file_(std::move(file)) {}

  size_t size() const { return size_; }

  // Only on disk.
  void append(const Batch& rows);
  // `other` is in the same file.
  void append(const StoredRows& other);

  // Both want at least one row.
  Batch take(Rows rows) const;
  Batch slice(size_t first, size_t count) const;

 private:
  size_t page_of(size_t row) const;
  Batch read(size_t page) const;
  Batch take_scattered(Rows rows) const;

  size_t size_ = 0;
  Batch rows_;
  std::shared_ptr<SpillFile> file_;
  std::vector<Type> types_;
  std::vector<SpillFile::Block> pages_;
  // The position after each page's last row.
  std::vector<size_t> page_ends_;
};

}  // namespace trawl
