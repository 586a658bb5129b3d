#include "python/native/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "python/native/temporal_values.h"
#include "trawl/error.h"

namespace trawl::python {
namespace {

ValueConverter make_converter(const ArrowSchema& type);

bool bit(const void* bits, int64_t index) {
  return (static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8) & 1) != 0;
}

nb::object value_at(const ValueConverter& convert, const ArrowArray& array, int64_t row) {
  const int64_t index = array.offset + row;
  const bool is_null = array.n_buffers == 0 || (array.buffers[0] && !bit(array.buffers[0], index));
  return is_null ? nb::none() : convert(array, index);
}

int parse_int(std::string_view text) {
  int value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

template <typename T>
nb::object number(const ArrowArray& array, int64_t index) {
  return nb::cast(slot<T>(array, index));
}

nb::object boolean(const ArrowArray& array, int64_t index) {
  return nb::bool_(bit(array.buffers[1], index));
}

nb::object half_float(const ArrowArray& array, int64_t index) {
  const auto* bytes = reinterpret_cast<const char*>(&slot<uint16_t>(array, index));
  return nb::float_(PyFloat_Unpack2(bytes, /*le=*/1));
}

// Registered Arrow data is trusted to be UTF-8, and may not be.
PyObject* decode_text(const char* bytes, Py_ssize_t size) {
  PyObject* text = PyUnicode_FromStringAndSize(bytes, size);
  if (text == nullptr && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError) != 0) {
    PyErr_Clear();
    throw Error("22021", "a text value is not valid UTF-8")
        .with_hint("Register the column as binary, or fetch it with to_arrow().");
  }
  return text;
}

template <PyObject* (*make)(const char*, Py_ssize_t)>
nb::object string(const ArrowArray& array, int64_t index) {
  const int32_t start = slot<int32_t>(array, index);
  const auto* bytes = static_cast<const char*>(array.buffers[2]);
  return checked(make(bytes ? bytes + start : "", slot<int32_t>(array, index + 1) - start));
}

// Goes by way of text, the one exact form that Decimal reads quickly.
ValueConverter decimal_converter(std::string_view format) {
  const int scale = parse_int(format.substr(format.find(',') + 1));
  return [exponent = fmt::format("E{}", -scale),
          decimal = nb::object(nb::module_::import_("decimal").attr("Decimal"))](
             const ArrowArray& array, int64_t index) {
    __int128 units = 0;
    std::memcpy(&units, &slot<char>(array, index * 16), sizeof(units));
    char text[64];
    char* end = units == static_cast<int64_t>(units)
                    ? std::to_chars(text, text + 48, static_cast<int64_t>(units)).ptr
                    : std::to_chars(text, text + 48, units).ptr;
    end = std::ranges::copy(exponent, end).out;
    return decimal(nb::str(text, end - text));
  };
}

ValueConverter uuid_converter() {
  return [uuid = nb::object(nb::module_::import_("uuid").attr("UUID"))](const ArrowArray& array,
                                                                        int64_t index) {
    return uuid(nb::none(), nb::bytes(&slot<char>(array, index * 16), 16));
  };
}

nb::object list_of(const ValueConverter& element, const ArrowArray& elements, int64_t begin,
                   int64_t end) {
  nb::object list = checked(PyList_New(end - begin));
  for (int64_t i = begin; i < end; ++i) {
    PyList_SET_ITEM(list.ptr(), i - begin, value_at(element, elements, i).release().ptr());
  }
  return list;
}

ValueConverter list_converter(ValueConverter element) {
  return [element = std::move(element)](const ArrowArray& array, int64_t index) {
    return list_of(element, *array.children[0], slot<int32_t>(array, index),
                   slot<int32_t>(array, index + 1));
  };
}

ValueConverter fixed_list_converter(ValueConverter element, int64_t size) {
  return [element = std::move(element), size](const ArrowArray& array, int64_t index) {
    return list_of(element, *array.children[0], index * size, (index + 1) * size);
  };
}

ValueConverter struct_converter(const ArrowSchema& type) {
  std::vector<std::pair<nb::str, ValueConverter>> fields;
  for (int64_t i = 0; i < type.n_children; ++i) {
    fields.emplace_back(nb::str(type.children[i]->name), make_converter(*type.children[i]));
  }
  return [fields = std::move(fields)](const ArrowArray& array, int64_t index) {
    nb::dict value;
    for (size_t i = 0; i < fields.size(); ++i) {
      value[fields[i].first] = value_at(fields[i].second, *array.children[i], index);
    }
    return value;
  };
}

// A dict, or the list of its pairs where the keys are lists or dicts, which Python cannot hash.
ValueConverter map_converter(const ArrowSchema& entry) {
  ValueConverter pairs = list_converter(
      [key = make_converter(*entry.children[0]), value = make_converter(*entry.children[1])](
          const ArrowArray& entries, int64_t index) {
        return nb::make_tuple(value_at(key, *entries.children[0], index),
                              value_at(value, *entries.children[1], index));
      });
  if (entry.children[0]->format[0] == '+') {
    return pairs;
  }
  return [pairs](const ArrowArray& array, int64_t index) {
    return nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(pairs(array, index));
  };
}

ValueConverter plain_converter(std::string_view format) {
  constexpr std::pair<std::string_view, nb::object (*)(const ArrowArray&, int64_t)> converters[] = {
      {"n", [](const ArrowArray&, int64_t) -> nb::object { return nb::none(); }},
      {"b", boolean},
      {"c", number<int8_t>},
      {"s", number<int16_t>},
      {"i", number<int32_t>},
      {"l", number<int64_t>},
      {"C", number<uint8_t>},
      {"S", number<uint16_t>},
      {"I", number<uint32_t>},
      {"L", number<uint64_t>},
      {"e", half_float},
      {"f", number<float>},
      {"g", number<double>},
      {"u", string<decode_text>},
      {"z", string<PyBytes_FromStringAndSize>},
  };
  for (const auto& [known, converter] : converters) {
    if (format == known) {
      return converter;
    }
  }
  return temporal_converter(format);
}

ValueConverter make_converter(const ArrowSchema& type) {
  const std::string_view format = type.format;
  if (format == "+l") {
    return list_converter(make_converter(*type.children[0]));
  }
  if (format.starts_with("+w:")) {
    return fixed_list_converter(make_converter(*type.children[0]), parse_int(format.substr(3)));
  }
  if (format == "+s") {
    return struct_converter(type);
  }
  if (format == "+m") {
    return map_converter(*type.children[0]);
  }
  if (format.starts_with("d:")) {
    return decimal_converter(format);
  }
  if (format == "w:16") {  // the only fixed-size binary that the engine exports
    return uuid_converter();
  }
  ValueConverter converter = plain_converter(format);
  if (!converter) {
    throw Error("XX000", fmt::format("no Python value for the Arrow format \"{}\"", format));
  }
  return converter;
}

}  // namespace

RowConverter::RowConverter(const ArrowSchema& schema) {
  for (int64_t i = 0; i < schema.n_children; ++i) {
    columns_.push_back(make_converter(*schema.children[i]));
    has_containers_ = has_containers_ || schema.children[i]->format[0] == '+';
  }
}

void RowConverter::append_rows(const ArrowArray& batch, int64_t first, int64_t count,
                               nb::list& rows) const {
  const auto width = static_cast<Py_ssize_t>(columns_.size());
  for (int64_t row = first; row < first + count; ++row) {
    const nb::object tuple = checked(PyTuple_New(width));
    for (Py_ssize_t i = 0; i < width; ++i) {
      PyTuple_SET_ITEM(tuple.ptr(), i,
                       value_at(columns_[i], *batch.children[i], row).release().ptr());
    }
    if (!has_containers_) {
      PyObject_GC_UnTrack(tuple.ptr());  // it can be in no cycle, so spare the collector the look
    }
    rows.append(tuple);
  }
}

}  // namespace trawl::python
