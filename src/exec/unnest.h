// A row for each element of a list.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_unnest(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
