// The functions of a row's standing alone.

#pragma once

#include <memory>

#include "exec/window/partitions.h"
#include "plan/nodes.h"

namespace trawl {

// `argument` is the column of ntile's. `partitions` outlives the result.
std::unique_ptr<WindowFunction> make_ranking(plan::Ranking ranking, size_t argument,
                                             const Partitions& partitions);

}  // namespace trawl
