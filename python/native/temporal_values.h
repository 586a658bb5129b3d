// Arrow's dates, times, timestamps and intervals as objects of Python's `datetime` module.
//
// Python stops at microseconds, so finer digits are dropped. A value outside its years 1 to 9999 is
// an error.

#pragma once

#include <string_view>

#include "python/native/rows.h"

namespace trawl::python {

// Empty if `format` names no such type.
ValueConverter temporal_converter(std::string_view format);

}  // namespace trawl::python
