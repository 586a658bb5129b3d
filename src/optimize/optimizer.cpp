#include "optimize/optimizer.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <variant>

#include "base/names.h"
#include "optimize/estimate/estimator.h"
#include "optimize/index_rules.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

enum class Need : uint8_t { Mandatory, Optional };
// A plan with no join skips the passes that could not change it.
enum class Scope : uint8_t { AnyPlan, Joins, MakesJoins };

using Rule = Plan (*)(const Plan&, RuleContext&);
using IndexRule = Plan (IndexRules::*)(const Plan&, IdAllocator&);

struct Pass {
  std::string_view name;
  std::variant<Rule, IndexRule> rule;
  Scope scope = Scope::AnyPlan;
  Need need = Need::Optional;
};

constexpr std::array passes = {
    // Decorrelation may have to hold a subquery's outer input in memory. By then that input has
    // its filters, and is no longer a cross product.
    Pass{"simplify_expressions", simplify_expressions},
    Pass{"index_scores", &IndexRules::index_scores},
    Pass{"filter_pushdown", filter_pushdown},
    Pass{"mark_to_semi", mark_to_semi, Scope::Joins},
    Pass{"nearest_join", nearest_join, Scope::Joins},
    Pass{"decorrelate", decorrelate, Scope::Joins, Need::Mandatory},

    // Simpler kinds of join let more filters through.
    Pass{"single_to_left", single_to_left, Scope::Joins},
    Pass{"outer_to_inner", outer_to_inner, Scope::Joins},
    Pass{"filter_pushdown", filter_pushdown, Scope::Joins},
    Pass{"plain_membership", plain_membership, Scope::Joins},
    Pass{"implied_filters", implied_filters, Scope::Joins},
    Pass{"simplify_expressions", simplify_expressions},
    Pass{"transitive_filters", transitive_filters, Scope::Joins},
    Pass{"empty_inputs", empty_inputs},
    Pass{"index_scan", &IndexRules::index_scan},
    // Pruning makes some copies differ, and others alike.
    Pass{"common_subplans", common_subplans},
    Pass{"column_pruning", column_pruning},
    Pass{"fold_projections", fold_projections},

    // The choices that depend on estimates.
    Pass{"first_per_partition", first_per_partition, Scope::MakesJoins},
    Pass{"common_subplans", common_subplans},
    Pass{"join_order", leading_hints, Scope::Joins},
    Pass{"join_order", join_order, Scope::Joins},
    Pass{"fold_projections", fold_projections, Scope::Joins},
    Pass{"eager_aggregation", eager_aggregation, Scope::Joins},
    Pass{"limit_pushdown", limit_pushdown},
    Pass{"top_k", top_k},
    Pass{"index_top_k", &IndexRules::index_top_k},
    Pass{"index_nearest", &IndexRules::index_nearest},
    Pass{"column_pruning", column_pruning, Scope::Joins},
    Pass{"take", take},
    Pass{"fold_projections", fold_projections},
    Pass{"or_expansion", or_expansion, Scope::Joins},
    Pass{"build_side", build_side, Scope::Joins},
    Pass{"force_build_side", force_build_side, Scope::Joins, Need::Mandatory},
    Pass{"distribution_hints", distribution_hints, Scope::Joins, Need::Mandatory},
};

bool is_disabled(const Pass& pass, const OptimizerOptions& options) {
  return pass.need == Need::Optional &&
         std::ranges::any_of(options.disabled_rules, [&](const std::string& name) {
           return same_name(name, pass.name) || same_name(name, "all");
         });
}

// `plan` with exactly these columns, in this order.
Plan with_columns(const Plan& plan, const std::vector<Column>& columns) {
  return plan.columns() == columns ? plan : make_selection(plan, columns);
}

}  // namespace

Plan optimize(const Plan& plan, const OptimizerOptions& options, const QueryContext& context) {
  return optimize(plan, options, nullptr, context);
}

Plan optimize(const Plan& plan, const OptimizerOptions& options, IndexRules* indexes,
              const QueryContext& context) {
  RuleContext rule_context{options, context, IdAllocator(plan)};
  bool has_joins = contains_join(plan);
  Plan result = plan;
  if (const auto* listed = plan.as<plan::Hints>()) {
    rule_context.hints = listed->hints;
    result = plan.input();
  }
  for (const Pass& pass : passes) {
    if ((!has_joins && pass.scope == Scope::Joins) || is_disabled(pass, options)) {
      continue;
    }
    context.cancellation->check();
    if (const Rule* rule = std::get_if<Rule>(&pass.rule)) {
      result = with_columns((*rule)(result, rule_context), plan.columns());
      has_joins = has_joins || (pass.scope == Scope::MakesJoins && contains_join(result));
    } else if (indexes != nullptr) {
      const IndexRule index_rule = std::get<IndexRule>(pass.rule);
      result = with_columns((indexes->*index_rule)(result, rule_context.ids), plan.columns());
      // The only join may have been the one for a score's statistics.
      has_joins = has_joins && contains_join(result);
    }
  }
  check_executable(result);
  return with_hint_outcomes(with_estimates(result), std::move(rule_context.hints));
}

std::vector<std::string> optional_rule_names() {
  std::vector<std::string> names;
  for (const Pass& pass : passes) {
    if (pass.need == Need::Optional && std::ranges::count(names, pass.name) == 0) {
      names.emplace_back(pass.name);
    }
  }
  return names;
}

}  // namespace trawl
