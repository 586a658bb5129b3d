// How a statement's settings apply to the planner of indexes.

#pragma once

#include "index/plan/index_planner.h"
#include "plan/explain.h"

namespace trawl {

class StatementContext;
struct Settings;

// The context outlives both results.
indexing::IndexPlanner make_index_planner(StatementContext& context);
PlanAnnotator index_annotator(StatementContext& context);

// Empty unless disabled_rules keeps all indexes out of plans.
std::string_view why_indexes_are_off(const Settings& settings);

}  // namespace trawl
