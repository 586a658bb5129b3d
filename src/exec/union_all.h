// UNION ALL: the inputs' pipelines, one after another, with no copy.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_union_all(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
