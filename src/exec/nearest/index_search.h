#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_index_search(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
