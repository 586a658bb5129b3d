// What a scheduler such as Spark needs to run queries on many machines. Trawl cuts a query into
// stages and runs their tasks; the scheduler starts and retries those, and carries their messages.
//
// A message is an Arrow row (task, stage, origin, sequence: int32; checksum: int64; rows: binary).
// `task` is the number of its receiver, and the rest is Trawl's business. Messages may arrive in
// any order. Those of a negative `stage` are passed over, so a scheduler can use them to start a
// task.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trawl/arrow_abi.h"

namespace trawl {

// Sizes are estimates of the columns in use, uncompressed.
struct ClusterOptions {
  // How many tasks can run at once, and the threads of each.
  size_t slots = 1;
  size_t task_threads = 1;
  // The most tasks of a stage that reads a shuffle.
  size_t most_partitions = 200;
  // What one task should receive. It scans a few times as much.
  uint64_t task_bytes = uint64_t{128} << 20U;
  // A scan up to this size is not divided.
  uint64_t undivided_bytes = uint64_t{4} << 20U;
  // An input of a join up to this size is broadcast. Empty for none but by a hint.
  std::optional<uint64_t> broadcast_bytes = uint64_t{10} << 20U;
  // Registered names that only stand for tables whose rows the scheduler has.
  std::vector<std::string> frames;
};

struct JobStage {
  // For Connection::run_task(). It holds no credentials.
  std::string fragment;
  size_t task_count = 1;
  // Earlier stages. A task's input is the messages of these that are addressed to it, and all the
  // messages of those.
  std::vector<size_t> shuffled_inputs;
  std::vector<size_t> broadcast_inputs;

  // If set, the input is instead any part of this frame, and there is a task for each part. The
  // frame's column at each of these positions N is named cN.
  std::optional<std::string> frame;
  std::vector<size_t> frame_columns;
};

struct Job {
  // The tasks of the last give the query's rows, and those of the others give messages.
  std::vector<JobStage> stages;
  std::vector<std::string> column_names;
  // That of the rows. Its columns are named c0, c1 and so on, and have types that any system has.
  std::function<void(ArrowSchema*)> export_schema;
  std::string explanation;
};

// Runs the tasks of a fragment that needs no input, and returns the one text column of all their
// rows. Of several attempts at a task, only one may count.
using TaskRunner =
    std::function<std::vector<std::string>(const std::string& fragment, size_t task_count)>;

}  // namespace trawl
