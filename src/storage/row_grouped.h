#pragma once

#include <cstdint>

#include "base/query_context.h"

namespace trawl {

// A further base for a FileBacked source whose files have row groups, between which a scan is best
// divided.
class RowGrouped {
 public:
  virtual ~RowGrouped() = default;

  // With the deleted ones, so every address is below it.
  virtual int64_t stored_rows() const = 0;
  // The address of the first row of the group that has this one.
  virtual int64_t group_start(int64_t address, const QueryContext& context) const = 0;
};

}  // namespace trawl
