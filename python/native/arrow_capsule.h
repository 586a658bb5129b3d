// Owners for the structs of Arrow's C data interface, and their passage in and out of Python by the
// Arrow PyCapsule interface.

#pragma once

#include <utility>

#include "python/native/interpreter.h"
#include "trawl/arrow_abi.h"
#include "trawl/connection.h"

namespace trawl::python {

// Releases the ArrowSchema, ArrowArray or ArrowArrayStream that it holds.
template <typename Struct>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : value_(other.take()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Owned() {
    if (value_.release) {
      value_.release(&value_);
    }
  }

  Struct* get() { return &value_; }
  const Struct& operator*() const { return value_; }
  const Struct* operator->() const { return &value_; }
  Struct take() { return std::exchange(value_, {}); }

 private:
  Struct value_ = {};
};

nb::capsule to_capsule(Owned<ArrowSchema> schema);
nb::capsule to_capsule(Owned<ArrowArray> array);
nb::capsule to_capsule(Owned<ArrowArrayStream> stream);

// Calls `source.__arrow_c_stream__()`.
Owned<ArrowArrayStream> open_stream(nb::handle source);

// A factory that does the same from any thread, and keeps `source` alive.
StreamFactory stream_factory(nb::handle source);

}  // namespace trawl::python
