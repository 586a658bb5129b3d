// The part of `_native` that trawl.spark stands on.

#pragma once

#include "python/native/interpreter.h"
#include "trawl/connection.h"

namespace trawl::python {

void define_cluster(nb::module_& module, nb::class_<Connection>& connection,
                    nb::class_<Relation>& relation);

}  // namespace trawl::python
