// Ascending places in a window's order, in memory or on disk.

#pragma once

#include <memory>
#include <vector>

#include "exec/spill/stored_rows.h"

namespace trawl {

class PlaceList {
 public:
  // Empty, and on disk if there is a file.
  PlaceList(const std::shared_ptr<SpillFile>& file, AccountPtr account);

  size_t size() const { return is_on_disk_ ? stored_.size() : held_.size(); }
  void reserve(size_t count) { held_.reserve(is_on_disk_ ? 0 : count); }
  void append(Rows places);

  Array<Row> take(Rows indexes) const;
  Array<Row> slice(size_t first, size_t count) const;
  // How many come before `place`.
  size_t count_before(size_t place) const;

 private:
  bool is_on_disk_;
  Array<Row> held_;
  StoredRows stored_;
  // Of those on disk, one in every so many.
  std::vector<Row> samples_;
};

}  // namespace trawl
