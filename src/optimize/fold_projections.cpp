// Merges stacked projections, and removes those below the root that only rename or drop columns.
//
//   Project z := y * 2                      Project z := (x + 1) * 2
//     Project y := x + 1            =>        t
//       t
//
// Does not fire where it would copy a computed value that is used twice, or move a volatile one.

#include <algorithm>
#include <unordered_map>

#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

void count_uses(const Expr& expression, std::unordered_map<ColumnId, size_t>& uses) {
  if (const auto column = as_column(expression)) {
    ++uses[*column];
  }
  for (const Expr& argument : expression.arguments()) {
    count_uses(argument, uses);
  }
}

bool can_merge(const plan::Project& upper, const plan::Project& lower) {
  std::unordered_map<ColumnId, size_t> uses;
  for (const Assignment& assignment : upper.columns) {
    count_uses(assignment.value, uses);
  }
  return std::ranges::all_of(lower.columns, [&](const Assignment& assignment) {
    const Expr& value = assignment.value;
    return !value.is_volatile() &&
           (value.arguments().empty() || (uses[assignment.column.id] <= 1 && is_small(value)));
  });
}

class Folder {
 public:
  Plan fold(const Plan& original) {
    Plan plan = map_expressions(
        map_inputs(original, [&](const Plan& input) { return skip_renaming(fold(input)); }),
        [&](const Expr& expression) { return substitute(expression, renamed_); });
    // A projection that used to pass one of these on now defines it.
    for (const ColumnId column : plan.column_set()) {
      renamed_.erase(column);
    }
    const auto* upper = plan.as<plan::Project>();
    const auto* lower = upper != nullptr ? plan.input().as<plan::Project>() : nullptr;
    if (lower == nullptr || !can_merge(*upper, *lower)) {
      return plan;
    }
    return Plan(substituted(*upper, definitions_of(lower->columns)), plan.input().inputs());
  }

  // `plan`, with the columns of `original` under their old ids.
  Plan restore(const Plan& plan, const Plan& original) const {
    if (plan.columns() == original.columns()) {
      return plan;
    }
    const Plan selection = make_selection(plan, original.columns());
    return Plan(substituted(*selection.as<plan::Project>(), renamed_), {plan});
  }

 private:
  static plan::Project substituted(plan::Project project, const Substitution& substitution) {
    for (Assignment& assignment : project.columns) {
      assignment.value = substitute(assignment.value, substitution);
    }
    return project;
  }

  // Dropping columns is no work for a projection: the executor carries none that is not used.
  Plan skip_renaming(const Plan& plan) {
    const auto* project = plan.as<plan::Project>();
    const auto renames = [](const Assignment& column) {
      return column.value.is<expr::ColumnRef>();
    };
    if (project == nullptr || !std::ranges::all_of(project->columns, renames)) {
      return plan;
    }
    renamed_.merge(definitions_of(project->columns));
    return plan.input();
  }

  // What the nodes above the removed projections must use instead.
  Substitution renamed_;
};

}  // namespace

Plan fold_projections(const Plan& plan, RuleContext& /*context*/) {
  Folder folder;
  const Plan folded = folder.fold(plan);
  return folder.restore(folded, plan);
}

}  // namespace trawl
