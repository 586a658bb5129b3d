#pragma once

#include <vector>

#include "column/value.h"
#include "trawl/parameter.h"

namespace trawl {

// An error names the parameter.
std::vector<Value> to_values(const Parameters& parameters);

}  // namespace trawl
