#include "distribute/explain_stages.h"

#include <algorithm>

#include "base/error.h"
#include "plan/explain.h"

namespace trawl::cluster {
namespace {

std::string tasks_of(const Stage& stage) {
  const auto is_of_frame = [](const plan::Scan* scan) {
    return input_of(*scan).reading() == Reading::Frame;
  };
  if (std::ranges::any_of(scans_in(stage.plan), is_of_frame)) {
    return "a task for each partition";
  }
  return fmt::format("{} task{}", stage.task_count, stage.task_count == 1 ? "" : "s");
}

std::string destination_of(const Stage& stage) {
  std::string keys;
  for (const size_t key : stage.routing.keys) {
    keys += (keys.empty() ? "" : ", ") + stage.plan.columns()[key].name;
  }
  switch (stage.routing.route) {
    case Route::Result:
      return "the result";
    case Route::Gather:
      return "gathered";
    case Route::Broadcast:
      return "broadcast";
    case Route::Copy:
      return "copied to every task";
    case Route::Deal:
      return "dealt out";
    case Route::Hash:
      return "shuffled by " + keys;
    case Route::HashWithWitnesses:
      return "shuffled by " + keys + ", with its NULL and emptiness told to every task";
  }
  unreachable();
}

}  // namespace

std::string explain_stages(std::span<const Stage> stages) {
  std::string text;
  for (size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[i];
    text += fmt::format("{}Stage {}: {}, {}\n", i > 0 ? "\n" : "", i + 1, tasks_of(stage),
                        destination_of(stage));
    for (const std::string& note : stage.notes) {
      text += note + '\n';
    }
    text += explain(stage.plan);
  }
  return text;
}

}  // namespace trawl::cluster
