#include "exec/execution.h"

#include "exec/lowering.h"
#include "exec/ordered_reader.h"
#include "exec/profile.h"
#include "exec/progress.h"

namespace trawl {

struct Execution::State {
  Plan plan;
  QueryContext context;
  std::string temp_directory;
  Progress progress{plan};
  std::unique_ptr<Profile> profile;
  bool started = false;
  // Present from the first call of next() until the end or an error.
  std::optional<OrderedReader> reader;
};

Execution::Execution(Plan plan, QueryContext context, std::string temp_directory,
                     Profiling profiling)
    : state_(
          std::make_unique<State>(std::move(plan), std::move(context), std::move(temp_directory))) {
  if (profiling == Profiling::On) {
    state_->profile = std::make_unique<Profile>();
  }
}

Execution::~Execution() = default;

std::optional<Batch> Execution::next() {
  State& state = *state_;
  if (!std::exchange(state.started, true)) {
    Lowering lowering(
        state.context, state.progress, state.profile.get(),
        std::make_shared<SpillSpace>(std::move(state.temp_directory), state.context.memory));
    state.reader.emplace(lowering.lower_values(state.plan, references_to(state.plan.columns())),
                         state.context);
  }
  try {
    return state.reader ? state.reader->next() : std::nullopt;
  } catch (...) {
    state.reader.reset();
    throw;
  }
}

std::optional<double> Execution::progress() const {
  return state_->progress.fraction();
}

Details Execution::details(const Plan& node) const {
  return state_->profile ? state_->profile->report(node) : Details{};
}

}  // namespace trawl
