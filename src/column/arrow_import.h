// Arrow arrays as vectors. String bytes are never copied, nor are values that have our layout.

#pragma once

#include <memory>
#include <vector>

#include "column/arrow_schema.h"
#include "column/vector.h"

namespace trawl {

// Reads one array, a range at a time and from any number of threads.
class ArrowColumn {
 public:
  // `layout` outlives this object. `owner` keeps `array` alive, and the vectors hold on to it.
  ArrowColumn(const ArrowLayout& layout, const ArrowArray& array, Owner owner);

  // A flat vector or, for a dictionary array, one over a dictionary that all ranges share. Throws
  // for a value that the type cannot hold.
  Vector read(size_t offset, size_t count) const;

 private:
  // Positions here include the array's own offset.
  Vector read_dictionary(size_t first, size_t count) const;
  Vector read_runs(size_t first, size_t count) const;
  Vector read_lists(size_t first, size_t count, const uint8_t* validity) const;
  Vector read_struct(size_t first, size_t count) const;
  Vector read_elements(int64_t begin, int64_t end) const;

  const ArrowLayout* layout_;
  const ArrowArray* array_;
  Owner owner_;
  std::vector<ArrowColumn> children_;
  // Ends with a NULL if an index may be NULL.
  std::shared_ptr<const Vector> dictionary_;
};

}  // namespace trawl
