// The DataFrame API's part of `_native`: the steps, previews and batches of a relation.

#pragma once

#include "python/native/interpreter.h"
#include "trawl/connection.h"

namespace trawl::python {

void define_steps(nb::module_& module, nb::class_<Connection>& connection,
                  nb::class_<Relation>& relation);

}  // namespace trawl::python
