// The build side in memory: a flat vector for each column, in the input's order. Indexes refer to
// rows by number, so any number of them share one copy, and a probe side that is ordered like the
// build side reads it sequentially.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "column/vector.h"
#include "exec/lowering.h"
#include "exec/spill/overflow.h"

namespace trawl::join {

class BuildRows {
 public:
  // Drains `stream`, whose columns have these types. If memory runs short, all rows go to
  // `overflow`, and the result is empty.
  static std::optional<BuildRows> read(Stream stream, std::span<const Type> types,
                                       const Overflow& overflow, Lowering& lowering);

  size_t size() const { return size_; }
  const Vector& column(size_t position) const { return *columns_[position]; }

  // The values of `rows`, which may repeat and be in any order, in whatever encoding is cheapest.
  Vector gather(size_t position, Rows rows) const;

 private:
  // The batches' strings are in `arenas`.
  BuildRows(std::vector<Batch> batches, std::vector<Owner> arenas, std::span<const Type> types,
            const QueryContext& context);

  std::vector<std::shared_ptr<const Vector>> columns_;
  size_t size_ = 0;
};

}  // namespace trawl::join
