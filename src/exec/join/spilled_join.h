// A join of any kind, neither side of which need fit into memory.

#pragma once

#include "exec/lowering.h"

namespace trawl::join {

Stream lower_spilled(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl::join
