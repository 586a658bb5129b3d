// LIMIT and OFFSET: the same rows on any number of threads, and no more input than they take.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_limit(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
