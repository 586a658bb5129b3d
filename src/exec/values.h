// VALUES.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_constant_rows(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
