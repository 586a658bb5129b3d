// Opens a table's scan, with the runtime filters that have reached it.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_scan(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
