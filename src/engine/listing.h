// Collects the rows of a view that describes the database, such as trawl_indexes.

#pragma once

#include <string>
#include <vector>

#include "storage/memory/memory_table.h"

namespace trawl {

class Listing {
 public:
  Listing(std::string name, std::vector<Field> fields, const QueryContext& context);

  // The columns after these are NULL.
  void add(const std::vector<Value>& values);
  TableSourcePtr finish() &&;

 private:
  std::string name_;
  Schema schema_;
  ChunkBuilder rows_;
};

}  // namespace trawl
