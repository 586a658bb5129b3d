#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_nearest_join(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
