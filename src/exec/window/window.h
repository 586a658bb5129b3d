// Window functions. The rows of a partition come out together, in the window's order.
//
// Rows that do not fit are divided by their partitions' keys, and computed in memory some buckets
// at a time. A bucket that is still too large, or the input of a window with no such keys, is
// sorted on disk and read from there by the same functions.

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_window(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
