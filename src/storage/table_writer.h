#pragma once

#include "column/vector.h"

namespace trawl {

// Writes rows to a file, a folder or a table, from one thread at a time. They take effect at
// commit(), and without it nothing is left behind.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // The columns may have any encoding.
  virtual void write(const Batch& batch) = 0;
  virtual void commit() = 0;
};

}  // namespace trawl
