// ORDER BY.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_sort(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
