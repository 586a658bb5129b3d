// The build side in memory: a flat vector for each column, in the input's order. Indexes refer to
// rows by number, so any number of them share one copy, and a probe side that is ordered like the
// build side reads it sequentially.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "column/vector.h"
#include "exec/lowering.h"

namespace trawl::join {

class BuildRows {
 public:
  // Drains `stream`, whose columns have these types.
  BuildRows(Stream stream, std::span<const Type> types, Lowering& lowering);

  size_t size() const { return size_; }
  const Vector& column(size_t position) const { return *columns_[position]; }

  // The values of `rows`, which may repeat and be in any order, in whatever encoding is cheapest.
  Vector gather(size_t position, Rows rows) const;

 private:
  std::vector<std::shared_ptr<const Vector>> columns_;
  size_t size_ = 0;
};

}  // namespace trawl::join
