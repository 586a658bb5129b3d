// Ranking functions. Rows come out sorted by partition, then by the window's order.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_window(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
