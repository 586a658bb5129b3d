// Under fast_search, a search skips the rows that its index does not cover, where that can only
// leave out hits. It must never let in a row that the full search would have kept out.
//
// So it does not fire for a search under NOT or whose match is a value, nor for one that feeds the
// tested side of an anti or mark join, a padded side, a scalar subquery or a shared definition.

#include <algorithm>

#include "index/plan/index_planner.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl::indexing {
namespace {

struct Uses {
  bool is_plain = false;
  bool is_negated = false;
};

void find_uses(const Expr& condition, const Expr& predicate, bool is_negated, Uses& uses) {
  if (condition == predicate) {
    (is_negated ? uses.is_negated : uses.is_plain) = true;
    return;
  }
  for (const Expr& argument : condition.arguments()) {
    find_uses(argument, predicate, is_negated || condition.is<expr::Not>(), uses);
  }
}

Plan skip_in_scan(plan::Scan scan, const IndexedSource& source, IndexPlanner& planner) {
  AccessPath path = source.path();
  for (size_t i = 0; i < path.searches.size(); ++i) {
    Uses uses;
    for (const Expr& condition : path.conditions) {
      find_uses(condition, path.searches[i].predicate, /*is_negated=*/false, uses);
    }
    const size_t match = source.field_of({i, SearchColumn::Kind::Match});
    if (uses.is_plain && !uses.is_negated &&
        std::ranges::count(scan.columns, match, &plan::ScanColumn::field) == 0) {
      path.searches[i].uncovered = UncoveredRows::Skip;
    }
  }
  planner.set_path(scan, std::move(path));
  return Plan(std::move(scan));
}

// Whether a row less on this side never means a row more in the output.
bool is_positive(JoinKind kind, JoinSide side) {
  return !preserves_unmatched(kind, opposite(side));
}

// Whether a row less in its input can put another row in its output. Under a join it may be a
// scalar subquery, whose join has become an inner one.
bool depends_on_all_rows(const Plan& plan) {
  return plan.is<plan::Aggregate>() || plan.is<plan::TopK>() || plan.is<plan::Limit>() ||
         plan.is<plan::Window>();
}

// What lies above a node. A union under an aggregate may be an EXCEPT.
struct Above {
  bool has_join = false;
  bool has_aggregate = false;
};

Plan skip(const Plan& plan, Above above, IndexPlanner& planner) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    const IndexedSource* source = indexed_source(*scan);
    const bool skips = planner.settings_for(*scan).top_level == UncoveredRows::Skip;
    return source != nullptr && skips ? skip_in_scan(*scan, *source, planner) : plan;
  }
  if (plan.is<plan::Recursion>() || (depends_on_all_rows(plan) && above.has_join) ||
      (plan.is<plan::UnionAll>() && above.has_aggregate)) {
    return plan;
  }
  const plan::Join* join = join_of(plan);
  above.has_join |= join != nullptr;
  above.has_aggregate |= plan.is<plan::Aggregate>();
  std::vector<Plan> inputs = plan.inputs();
  for (size_t i = plan.is<plan::With>() ? 1 : 0; i < inputs.size(); ++i) {
    if (join == nullptr || is_positive(join->kind, i == 0 ? JoinSide::Left : JoinSide::Right)) {
      inputs[i] = skip(inputs[i], above, planner);
    }
  }
  return plan.with_inputs(std::move(inputs));
}

}  // namespace

Plan skip_uncovered_rows(const Plan& plan, IndexPlanner& planner) {
  return skip(plan, {}, planner);
}

}  // namespace trawl::indexing
