// Running an optimized plan.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/query_context.h"
#include "plan/plan.h"

namespace trawl {

enum class Profiling : uint8_t { Off, On };

// A stream of a plan's rows, in the plan's order. Work is done only inside next(), by the calling
// thread and the scheduler's, so an abandoned stream holds no thread.
class Execution {
 public:
  // Without a directory for it, nothing spills.
  Execution(Plan plan, QueryContext context, std::string temp_directory = {},
            Profiling profiling = Profiling::Off);
  ~Execution();

  // At least one row, with the plan's columns in any encoding; empty at the end. Batches may
  // outlive the execution.
  std::optional<Batch> next();

  // From 0 to 1. May be called from the cancellation's poll.
  std::optional<double> progress() const;

  // A node's rows, time and other details, after a profiled run has ended.
  Details details(const Plan& node) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trawl
