#pragma once

#include <functional>
#include <string>

#include "plan/plan.h"

namespace trawl {

// Extra facts about a node, such as its rows and time.
using PlanAnnotator = std::function<Details(const Plan&)>;

// The plan as an indented tree, a node on each line.
std::string explain(const Plan& plan, const PlanAnnotator& annotate = nullptr);

}  // namespace trawl
