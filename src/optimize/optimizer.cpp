#include "optimize/optimizer.h"

#include "optimize/rules.h"

namespace trawl {

Plan optimize(const Plan& plan, const OptimizerOptions& options, const QueryContext& context) {
  RuleContext rule_context{options, context, IdAllocator(plan)};
  Plan result = decorrelate(plan, rule_context);
  if (result.columns() != plan.columns()) {
    result = make_selection(result, plan.columns());
  }
  check_executable(result);
  return result;
}

std::vector<std::string> optional_rule_names() {
  return {};
}

}  // namespace trawl
