#include "python/native/parameters.h"

#include <fmt/core.h>
#include <nanobind/stl/string.h>

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "trawl/error.h"

namespace trawl::python {
namespace {

constexpr int deepest_list = 64;

// Of the narrowest type that holds it, as a literal would be.
Parameter integer(nb::handle value) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) {
    return parameter::Decimal{
        nb::str(nb::module_::import_("decimal").attr("Decimal")(value)).c_str()};
  }
  return std::in_range<int32_t>(number) ? Parameter(static_cast<int32_t>(number)) : number;
}

Parameter text(nb::handle value) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (!bytes) {
    PyErr_Clear();
    throw Error("22021", "a text parameter holds a lone surrogate, which UTF-8 cannot encode");
  }
  return std::string(bytes, size);
}

// Empty unless the list or tuple has elements, and all are floats.
std::optional<Parameter> double_list(PyObject* sequence) {
  const std::span items(PySequence_Fast_ITEMS(sequence), PySequence_Fast_GET_SIZE(sequence));
  if (items.empty() || !PyFloat_Check(items[0])) {
    return std::nullopt;
  }
  std::vector<double> elements(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (!PyFloat_Check(items[i])) {
      return std::nullopt;
    }
    elements[i] = PyFloat_AS_DOUBLE(items[i]);
  }
  return parameter::DoubleList{std::move(elements)};
}

template <class T>
std::vector<T> elements_of(const Py_buffer& buffer) {
  std::vector<T> elements(buffer.len / sizeof(T));
  std::memcpy(elements.data(), buffer.buf, buffer.len);
  return elements;
}

// Empty unless it is a plain, contiguous NumPy vector of float32 or float64. A subclass may have a
// mask.
std::optional<Parameter> numpy_vector(PyObject* object) {
  if (std::string_view(Py_TYPE(object)->tp_name) != "numpy.ndarray") {
    return std::nullopt;
  }
  Py_buffer buffer;
  if (PyObject_GetBuffer(object, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
  const std::string_view format = buffer.format;
  if (buffer.ndim != 1 || buffer.len == 0 || (format != "f" && format != "d")) {
    return std::nullopt;
  }
  return format == "f" ? Parameter(elements_of<float>(buffer))
                       : Parameter(parameter::DoubleList{elements_of<double>(buffer)});
}

Parameter to_parameter(nb::handle value, int depth) {
  PyObject* object = value.ptr();
  if (value.is_none()) {
    return nullptr;
  }
  if (PyBool_Check(object)) {
    return object == Py_True;
  }
  if (PyLong_Check(object)) {
    return integer(value);
  }
  if (PyFloat_Check(object)) {
    return PyFloat_AS_DOUBLE(object);
  }
  if (PyUnicode_Check(object)) {
    return text(value);
  }
  if (PyBytes_Check(object)) {
    return parameter::Blob{std::string(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object))};
  }
  if (std::optional<Parameter> vector = numpy_vector(object)) {
    return std::move(*vector);
  }
  if (nb::isinstance<Parameter>(value)) {
    return nb::cast<const Parameter&>(value);
  }
  if (depth > deepest_list) {
    throw Error("54001", fmt::format("a parameter has more than {} levels", deepest_list));
  }
  if (PyList_Check(object) || PyTuple_Check(object)) {
    if (std::optional<Parameter> doubles = double_list(object)) {
      return std::move(*doubles);
    }
    std::vector<Parameter> elements;
    elements.reserve(nb::len(value));
    for (const nb::handle element : value) {
      elements.push_back(to_parameter(element, depth + 1));
    }
    return parameter::List{std::move(elements)};
  }
  return to_parameter(nb::module_::import_("trawl._parameters").attr("simplify")(value), depth + 1);
}

Parameter timestamp(int64_t since_1970, bool in_nanoseconds, bool in_utc) {
  using Timestamp = parameter::Timestamp;
  return Timestamp{since_1970,
                   in_nanoseconds ? Timestamp::Unit::Nanosecond : Timestamp::Unit::Microsecond,
                   in_utc ? Timestamp::Zone::Utc : Timestamp::Zone::None};
}

Parameter uuid(const nb::bytes& bytes) {
  parameter::Uuid value = {};
  std::memcpy(value.bytes.data(), bytes.data(), std::min(bytes.size(), value.bytes.size()));
  return value;
}

Parameter float_vector(const nb::bytes& bytes) {
  const auto* first = static_cast<const float*>(bytes.data());
  return parameter::FloatVector(first, first + bytes.size() / sizeof(float));
}

}  // namespace

Parameters to_parameters(nb::handle values) {
  Parameters parameters;
  if (values.is_none()) {
    return parameters;
  }
  const bool is_builtin = PyList_Check(values.ptr()) || PyTuple_Check(values.ptr());
  const nb::object sequence =
      is_builtin ? nb::borrow(values)
                 : nb::module_::import_("trawl._parameters").attr("as_list")(values);
  for (const nb::handle value : sequence) {
    parameters.push_back(to_parameter(value, 0));
  }
  return parameters;
}

void define_parameter_class(nb::module_& module) {
  using namespace parameter;
  nb::class_<Parameter>(module, "Parameter")
      .def_static("real", [](float value) { return Parameter(value); })
      .def_static("unsigned", [](uint64_t value) { return Parameter(value); })
      .def_static("decimal", [](const std::string& digits) { return Parameter(Decimal{digits}); })
      .def_static("date", [](int32_t days) { return Parameter(Date{days}); })
      .def_static("time", [](int64_t microseconds) { return Parameter(Time{microseconds}); })
      .def_static("timestamp", timestamp, nb::arg("since_1970"), nb::kw_only(),
                  nb::arg("in_nanoseconds"), nb::arg("in_utc"))
      .def_static("interval",
                  [](int32_t months, int32_t days, int64_t microseconds) {
                    return Parameter(Interval{months, days, microseconds});
                  })
      .def_static("uuid", uuid)
      .def_static("float_vector", float_vector);
}

}  // namespace trawl::python
