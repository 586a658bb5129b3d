#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_take(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
