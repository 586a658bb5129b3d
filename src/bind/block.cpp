#include "bind/block.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"

namespace trawl::binding {
namespace {

// An output as it was written, if GROUP BY has since given it a column of its own.
Expr written_value(const DeferredSteps& steps, const Expr& value) {
  if (!value.is<expr::ColumnRef>() || !steps.needs_any(value)) {
    return value;
  }
  const Plan step = DeferredSteps(steps).attach(Plan(), {&value, 1});
  const auto* project = step.as<plan::Project>();
  return project != nullptr ? project->columns.back().value : value;
}

}  // namespace

std::string_view to_string(Clause clause) {
  switch (clause) {
    case Clause::From:
      return "FROM";
    case Clause::JoinCondition:
      return "JOIN conditions";
    case Clause::Where:
      return "WHERE";
    case Clause::GroupBy:
      return "GROUP BY";
    case Clause::Having:
      return "HAVING";
    case Clause::SelectList:
      return "the select list";
    case Clause::Qualify:
      return "QUALIFY";
    case Clause::OrderBy:
      return "ORDER BY";
    case Clause::Limit:
      return "LIMIT or OFFSET";
    case Clause::Values:
      return "VALUES";
    case Clause::Constant:
      return "a constant";
    case Clause::Assignment:
      return "an assignment";
    case Clause::MergeCondition:
      return "MERGE WHEN conditions";
  }
  unreachable();
}

bool follows_grouping(Clause clause) {
  return clause == Clause::Having || clause == Clause::SelectList || clause == Clause::Qualify ||
         clause == Clause::OrderBy;
}

bool Block::needs_aggregate(const Expr& expression) const {
  const ColumnSet needed = steps.dependencies({&expression, 1});
  const auto is_needed = [&](const auto& call) { return needed.contains(call.column.id); };
  return std::ranges::any_of(aggregates, is_needed) || std::ranges::any_of(groupings, is_needed);
}

Output* Block::find_output(std::string_view name) {
  Output* found = nullptr;
  for (Output& output : outputs) {
    if (!same_name(output.name, name)) {
      continue;
    }
    if (found != nullptr &&
        written_value(steps, found->value) != written_value(steps, output.value)) {
      throw error(sqlstate::ambiguous_column, "{} \"{}\" is ambiguous", to_string(clause), name);
    }
    found = found != nullptr ? found : &output;
  }
  return found;
}

Plan Block::filter(Plan plan, std::vector<Expr> conjuncts) {
  // A conjunct that cannot fail needs no guard, so it spares the subqueries written before it.
  std::vector<Expr> early;
  std::vector<Expr> late;
  for (Expr& conjunct : conjuncts) {
    const bool waits = steps.needs_any(conjunct) || (!late.empty() && conjunct.can_fail());
    (waits ? late : early).push_back(std::move(conjunct));
  }
  std::vector<Expr> run = std::move(early);
  for (Expr& conjunct : late) {
    if (steps.needs_any(conjunct)) {
      plan = make_filter(std::move(plan), std::exchange(run, {}));
      plan = steps.attach(std::move(plan), {&conjunct, 1});
    }
    run.push_back(std::move(conjunct));
  }
  return make_filter(std::move(plan), std::move(run));
}

}  // namespace trawl::binding
