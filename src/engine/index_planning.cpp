#include "engine/index_planning.h"

#include <algorithm>

#include "base/names.h"
#include "engine/name_resolver.h"
#include "engine/statement_context.h"
#include "index/plan/index_report.h"

namespace trawl {

std::string_view why_indexes_are_off(const Settings& settings) {
  const auto turns_off = [](const std::string& rule) {
    return same_name(rule, "index_scan") || same_name(rule, "all");
  };
  return std::ranges::any_of(settings.optimizer.disabled_rules, turns_off)
             ? "the rule index_scan is disabled"
             : "";
}

indexing::IndexPlanner make_index_planner(StatementContext& context) {
  const Settings& settings = context.settings();
  const bool skips = settings.fast_search && !context.names().expects_changes();
  return {
      context.indexes(),
      {settings.use_index, skips ? indexing::UncoveredRows::Skip : indexing::UncoveredRows::Search,
       settings.nprobes, settings.refine_factor},
      context.query()};
}

PlanAnnotator index_annotator(StatementContext& context) {
  return [planner = make_index_planner(context), why_off = why_indexes_are_off(context.settings())](
             const Plan& node) { return indexing::explain_indexes(node, planner, why_off); };
}

}  // namespace trawl
