#include "python/native/arrow_capsule.h"

#include <fmt/core.h>

#include <memory>

namespace trawl::python {
namespace {

constexpr const char* stream_capsule_name = "arrow_array_stream";

template <typename Struct>
nb::capsule wrap(Owned<Struct> value, const char* name) {
  const auto destroy = [](void* pointer) noexcept {
    const std::unique_ptr<Struct> held(static_cast<Struct*>(pointer));
    if (held->release) {  // unless a consumer has moved it out
      held->release(held.get());
    }
  };
  return nb::capsule(new Struct(value.take()), name, destroy);
}

void drop_reference(PyObject* object) {
  if (Py_IsInitialized()) {
    const nb::gil_scoped_acquire lock;
    Py_DECREF(object);
  }
}

}  // namespace

nb::capsule to_capsule(Owned<ArrowSchema> schema) {
  return wrap(std::move(schema), "arrow_schema");
}

nb::capsule to_capsule(Owned<ArrowArray> array) {
  return wrap(std::move(array), "arrow_array");
}

nb::capsule to_capsule(Owned<ArrowArrayStream> stream) {
  return wrap(std::move(stream), stream_capsule_name);
}

Owned<ArrowArrayStream> open_stream(nb::handle source) {
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  if (!PyCapsule_IsValid(capsule.ptr(), stream_capsule_name)) {
    throw Error("42809", "__arrow_c_stream__() did not return a capsule with an Arrow stream");
  }
  auto* theirs =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), stream_capsule_name));
  if (!theirs->release) {
    throw Error("55000", "the Arrow stream has been read already, and can be read only once");
  }
  Owned<ArrowArrayStream> stream;
  *stream.get() = std::exchange(*theirs, {});
  return stream;
}

StreamFactory stream_factory(nb::handle source) {
  const std::shared_ptr<PyObject> kept(source.inc_ref().ptr(), drop_reference);
  return [kept](ArrowArrayStream* out) {
    const nb::gil_scoped_acquire lock;
    try {
      *out = open_stream(kept.get()).take();
    } catch (const nb::python_error& error) {
      throw Error("38000",
                  fmt::format("could not read a registered {}: {}",
                              nb::inst_name(kept.get()).c_str(), nb::repr(error.value()).c_str()));
    }
  };
}

}  // namespace trawl::python
