#include "bind/reversed_ranking.h"

#include <algorithm>

#include "base/error.h"

namespace trawl {
namespace {

bool is_call_of(const Expr& value, std::string_view function) {
  const auto* call = value.as<expr::Call>();
  return call != nullptr && call->function->name == function;
}

// As define_score() makes it: a sum of calls of bm25, under a CASE if a join may pad the row.
bool is_score(const Expr& value) {
  return is_call_of(value, "bm25") || ((is_call_of(value, "+") || value.is<expr::Case>()) &&
                                       std::ranges::any_of(value.arguments(), is_score));
}

// As define_fusions() makes it: a sum of coalesce(1 / place, 0).
bool is_fusion(const Expr& value) {
  return is_call_of(value, "+") && value.argument(1).is<expr::Coalesce>() &&
         is_call_of(value.argument(1).argument(0), "/");
}

// The name of the function that `key`, a column of `plan`, passes on. Empty if there is none.
std::string_view ranking_function(const Plan& plan, const Expr& key) {
  const auto* project = plan.as<plan::Project>();
  if (project == nullptr) {
    for (const Plan& input : plan.inputs()) {
      if (input.column_set().contains_all(referenced_columns(key))) {
        return ranking_function(input, key);
      }
    }
    return {};
  }
  for (const auto& [column, value] : project->columns) {
    if (column.reference() != key) {
      continue;
    }
    if (value.is<expr::ColumnRef>()) {
      return ranking_function(plan.inputs()[0], value);
    }
    if (column.name == "score" && is_score(value)) {
      return "score()";
    }
    if (column.name == "rrf" && is_fusion(value)) {
      return "rrf()";
    }
  }
  return {};
}

}  // namespace

std::optional<std::string> describe_reversed_ranking(const Plan& bound) {
  const auto* limit = bound.as<plan::Limit>();
  const auto* sort =
      limit != nullptr && limit->count ? bound.inputs()[0].as<plan::Sort>() : nullptr;
  if (sort != nullptr && !sort->keys.empty() &&
      sort->keys[0].direction == SortDirection::Ascending) {
    const std::string_view function = ranking_function(bound.inputs()[0], sort->keys[0].value);
    if (!function.empty()) {
      return fmt::format(
          "ORDER BY {} with a LIMIT keeps the worst rows, since higher is better. "
          "Add DESC for the best.",
          function);
    }
  }
  for (const Plan& input : bound.inputs()) {
    if (std::optional<std::string> warning = describe_reversed_ranking(input)) {
      return warning;
    }
  }
  return std::nullopt;
}

}  // namespace trawl
