#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_recursion(const Plan& plan, const Demand& demand, Lowering& lowering);
Stream lower_working_rows(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
