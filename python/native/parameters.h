// Python values as statement parameters. The built-in types are handled here, for speed. The others
// go through trawl/_parameters.py, which turns each into a built-in or a `_native.Parameter`.

#pragma once

#include "python/native/interpreter.h"
#include "trawl/parameter.h"

namespace trawl::python {

// `values` is None or a sequence.
Parameters to_parameters(nb::handle values);

void define_parameter_class(nb::module_& module);

}  // namespace trawl::python
