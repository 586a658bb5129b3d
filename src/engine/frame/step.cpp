#include "engine/frame/step.h"

#include <algorithm>

#include "sql/parser.h"

namespace trawl::frame {

Step::Step(std::vector<StepPtr> inputs) : inputs_(std::move(inputs)) {
  for (const StepPtr& input : inputs_) {
    depth_ = std::max(depth_, input->depth_ + 1);
    inputs_have_deleted_rows_ |= input->has_deleted_rows();
  }
  if (depth_ > max_syntax_depth) {
    binding::fail_too_complex();
  }
}

StepRows Step::bind(Binding& binding) const {
  binding.state().spend(1);
  std::vector<StepRows> rows;
  rows.reserve(inputs_.size());
  for (const StepPtr& input : inputs_) {
    rows.push_back(input->bind(binding));
  }
  StepRows result = apply(binding, std::move(rows));
  binding::StatementState::measure(result.plan);
  return result;
}

bool Step::has_deleted_rows() const {
  return inputs_have_deleted_rows_ ||
         (read_options() != nullptr && read_options()->include_deleted);
}

}  // namespace trawl::frame
