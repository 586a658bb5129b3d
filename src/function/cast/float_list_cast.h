// Text to a list of REAL or DOUBLE, in all the forms of function/float_list.h.

#pragma once

#include "function/cast/conversions.h"

namespace trawl {

// `general` is the same cast for the other rows, such as those with a NULL or a quoted element.
// It is the result itself if the conversion is to any other type.
Kernel with_float_list_forms(const Conversion& conversion, Kernel general);

}  // namespace trawl
