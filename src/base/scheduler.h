// The process's one pool of threads. It starts them on demand, with signals blocked.
//
// The calling thread always takes part, so work goes on when the pool is busy with other queries,
// calls may nest, and work for one thread never leaves the caller. In return, tasks must not wait
// for each other: they may run one after another.

#pragma once

#include <cstddef>
#include <functional>

#include "base/query_context.h"

namespace trawl {

// Calls `task` once for each index below `count`, on at most `context.threads` threads, and waits
// for all. Indexes start in ascending order. The first exception cancels the statement, to stop
// the other tasks, and is thrown here.
void parallel_for(const QueryContext& context, size_t count,
                  const std::function<void(size_t)>& task);

bool on_scheduler_thread();

// The cores that this process may use, by its affinity and its cgroup's quota.
size_t available_cores();

}  // namespace trawl
