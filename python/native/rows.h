// Turns the engine's Arrow batches into tuples of Python values, with no help from pyarrow.

#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "python/native/interpreter.h"
#include "trawl/arrow_abi.h"

namespace trawl::python {

// Makes the Python value of one slot. The index already includes the array's offset.
using ValueConverter = std::function<nb::object(const ArrowArray& array, int64_t index)>;

// Takes ownership of what a function of Python's C API returned, or throws the error that it set.
inline nb::object checked(PyObject* created) {
  if (!created) {
    throw nb::python_error();
  }
  return nb::steal(created);
}

template <typename T>
const T& slot(const ArrowArray& array, int64_t index) {
  return static_cast<const T*>(array.buffers[1])[index];
}

class RowConverter {
 public:
  explicit RowConverter(const ArrowSchema& schema);

  void append_rows(const ArrowArray& batch, int64_t first, int64_t count, nb::list& rows) const;

 private:
  std::vector<ValueConverter> columns_;
  bool has_containers_ = false;
};

}  // namespace trawl::python
