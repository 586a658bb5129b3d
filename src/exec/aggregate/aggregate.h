// GROUP BY, DISTINCT, and aggregates over all rows.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_aggregate(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
