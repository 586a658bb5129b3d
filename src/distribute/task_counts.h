// How many tasks each stage gets. All stages that read a shuffle get the same number, so that rows
// which were hashed alike meet without another.

#pragma once

#include <span>

#include "distribute/stage.h"
#include "trawl/cluster.h"

namespace trawl::cluster {

// For so many bytes. Both keep all slots busy to the end.
size_t tasks_to_receive(double bytes, const ClusterOptions& options);
size_t tasks_to_scan(double bytes, const ClusterOptions& options);

void count_tasks(std::span<Stage> stages, const ClusterOptions& options);

}  // namespace trawl::cluster
