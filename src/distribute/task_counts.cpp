#include "distribute/task_counts.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace trawl::cluster {
namespace {

// A task holds what it receives, and only streams what it scans.
constexpr double scanned_per_received = 4;
constexpr double most_tasks = 100'000;

// Whether its senders must know the number of its tasks.
bool is_addressed(Route route) {
  return route != Route::Result && route != Route::Gather && route != Route::Broadcast;
}

}  // namespace

size_t tasks_to_receive(double bytes, const ClusterOptions& options) {
  if (options.slots == 0 || options.most_partitions == 0 || options.task_bytes == 0) {
    throw error(sqlstate::invalid_parameter_value,
                "a cluster's slots, partitions and bytes for a task must be positive");
  }
  const auto slots = static_cast<double>(options.slots);
  const double rounds = std::ceil(bytes / static_cast<double>(options.task_bytes) / slots);
  return static_cast<size_t>(std::min(std::max(rounds, 1.0) * slots, most_tasks));
}

size_t tasks_to_scan(double bytes, const ClusterOptions& options) {
  return tasks_to_receive(bytes / scanned_per_received, options);
}

void count_tasks(std::span<Stage> stages, const ClusterOptions& options) {
  size_t partitions = 1;
  std::vector<Stage*> partitioned;
  for (Stage& stage : stages) {
    double scanned = 0;
    double received = 0;
    bool reads_shuffle = false;
    for (const plan::Scan* scan : scans_in(stage.plan)) {
      const StageInput& input = input_of(*scan);
      if (input.reading() == Reading::Divided) {
        scanned += input.bytes();
      } else if (input.reading() == Reading::Received) {
        const Route route = stages[input.stage()].routing.route;
        reads_shuffle |= is_addressed(route);
        received += is_addressed(route) && route != Route::Copy ? input.bytes() : 0;
      }
    }
    stage.task_count = stage.is_spread ? tasks_to_scan(scanned, options) : 1;
    if (reads_shuffle) {
      partitions = std::max({partitions, stage.task_count, tasks_to_receive(received, options)});
      partitioned.push_back(&stage);
    }
  }
  partitions = std::min(partitions, options.most_partitions);
  for (Stage* stage : partitioned) {
    stage->task_count = partitions;
  }
  for (Stage& stage : stages) {
    stage.routing.receiver_count = is_addressed(stage.routing.route) ? partitions : 1;
  }
}

}  // namespace trawl::cluster
