// Rows that are computed once and read several times.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_with(const Plan& plan, const Demand& demand, Lowering& lowering);
Stream lower_shared_scan(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
