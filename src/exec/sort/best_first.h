// Lets a scan start where its statistics promise the best rows. Otherwise the newest rows of a log
// would be found last, and no threshold could skip anything.

#pragma once

#include <memory>
#include <vector>

#include "exec/sort/threshold.h"

namespace trawl {

enum class Drops : uint8_t { Rows, OnlyRanges };

// An OrderingFilter for a plain scan, which passes what any of the thresholds does. Only a single
// one can drop rows.
std::shared_ptr<const RuntimeFilter> make_best_first_filter(
    std::vector<std::shared_ptr<Threshold>> thresholds, Drops drops);

}  // namespace trawl
