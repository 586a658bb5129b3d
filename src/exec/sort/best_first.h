// Lets a scan start where its statistics promise the best rows. Otherwise the newest rows of a log
// would be found last, and no threshold could skip anything.

#pragma once

#include <memory>
#include <vector>

#include "exec/sort/threshold.h"
#include "plan/plan.h"

namespace trawl {

// Whether `plan` only filters and projects a table's rows, so that their order of arrival shows in
// nothing but that order.
bool is_plain_scan(const Plan& plan);

enum class Drops : uint8_t { Rows, OnlyRanges };

// An OrderingFilter that passes what any of the thresholds does. Only a single one can drop rows.
std::shared_ptr<const RuntimeFilter> make_best_first_filter(
    std::vector<std::shared_ptr<Threshold>> thresholds, Drops drops);

}  // namespace trawl
