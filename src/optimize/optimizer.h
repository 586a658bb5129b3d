// From a bound plan to an executable one: mandatory rules once each, then the optional rules.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/query_context.h"
#include "plan/plan.h"

namespace trawl {

struct OptimizerOptions {
  // Names of optional rules, or "all".
  std::vector<std::string> disabled_rules;
  // Keeps the joins in their written order, with the right input as the build side.
  bool disable_join_reorder = false;
  std::optional<JoinSide> force_build_side;
};

// The result has the same columns() as `plan`.
Plan optimize(const Plan& plan, const OptimizerOptions& options, const QueryContext& context);

std::vector<std::string> optional_rule_names();

}  // namespace trawl
