#pragma once

#include "engine/cluster/fragment.h"
#include "engine/outcome.h"

namespace trawl::cluster {

// Writes the task's segments under new names, and gives those as rows. Nothing reads the files
// until the driver commits their names, so a task can run any number of times.
Outcome build_share(const IndexWork& work, size_t task, StatementContext& context);

}  // namespace trawl::cluster
