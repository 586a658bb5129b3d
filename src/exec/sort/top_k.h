// The first rows of a sort, without the sort.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_top_k(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
