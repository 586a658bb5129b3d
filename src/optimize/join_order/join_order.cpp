// Reorders each tree of joins by estimated cost, so that the joins that drop most rows come first.
//
//   SemiJoin on orders.k = big.k             InnerJoin on lines.k = orders.k
//     InnerJoin on lines.k = orders.k          lines
//       lines                          =>      SemiJoin on orders.k = big.k
//       orders                                   orders
//     big                                        big
//
// Nothing moves into or out of the padded side of an outer join: see join_graph.h.

#include <algorithm>

#include "optimize/join_order/search.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(const JoinGraph& graph, const JoinSteps& steps) : graph_(graph), steps_(steps) {}

  Plan build(RelationSet set) const {
    RelationSet left = steps_.at(set).left;
    RelationSet right = steps_.at(set).right;
    if (left == 0) {
      return make_filter(graph_.relations[first_relation(set)].plan, new_predicates(set, 0, 0));
    }
    if (belongs_on_right(left, right)) {
      std::swap(left, right);
    }
    std::vector<Expr> predicates = new_predicates(set, left, right);
    const JoinHints hints{steps_.at(set).hint, hints_of(left), hints_of(right)};
    if (const JoinGraph::Attachment* attachment = graph_.pending_attachment(right)) {
      plan::Join join = attachment->join;
      join.hints = hints;
      return make_filter(Plan(std::move(join), {build(left), build(right)}), std::move(predicates));
    }
    plan::Join join{.hints = hints};
    for (const JoinGraph::KeyClass& keys : graph_.key_classes) {
      add_keys(columns_in(keys, left), columns_in(keys, right), join.conditions);
    }
    join.conditions.insert(join.conditions.end(), predicates.begin(), predicates.end());
    return Plan(std::move(join), {build(left), build(right)});
  }

 private:
  InputHints hints_of(RelationSet set) const {
    return std::has_single_bit(set) ? graph_.relations[first_relation(set)].hints : InputHints();
  }

  bool belongs_on_right(RelationSet set, RelationSet other) const {
    return graph_.pending_attachment(set) != nullptr ||
           (graph_.pending_attachment(other) == nullptr &&
            steps_.at(set).rows < steps_.at(other).rows);
  }

  bool is_applied(const JoinGraph::Predicate& predicate, RelationSet set) const {
    return set != 0 && is_subset(predicate.required, set) &&
           graph_.pending_attachment(set) == nullptr;
  }

  std::vector<Expr> new_predicates(RelationSet set, RelationSet left, RelationSet right) const {
    std::vector<Expr> conditions;
    for (const JoinGraph::Predicate& predicate : graph_.predicates) {
      if (is_applied(predicate, set) && !is_applied(predicate, left) &&
          !is_applied(predicate, right)) {
        conditions.push_back(predicate.condition);
      }
    }
    return conditions;
  }

  // The columns that a join with `set` has to equate. Where a join below has made them equal
  // already, the largest relation's stands for all: it gains most from a run-time filter.
  std::vector<Expr> columns_in(const JoinGraph::KeyClass& keys, RelationSet set) const {
    std::vector<Expr> columns;
    RelationSet relations = 0;
    const JoinGraph::KeyColumn* largest = nullptr;
    for (const JoinGraph::KeyColumn& key : keys) {
      if (is_subset(relation_set(key.relation), set)) {
        columns.push_back(key.column);
        relations |= relation_set(key.relation);
        if (largest == nullptr ||
            graph_.relations[key.relation].rows > graph_.relations[largest->relation].rows) {
          largest = &key;
        }
      }
    }
    return std::popcount(relations) > 1 ? std::vector{largest->column} : columns;
  }

  static void add_keys(std::span<const Expr> left, std::span<const Expr> right,
                       std::vector<Expr>& conditions) {
    if (left.empty() || right.empty()) {
      return;
    }
    for (const Expr& column : left) {
      conditions.push_back(make_compare(CompareOp::Equal, column, right[0]));
    }
    for (const Expr& column : right.subspan(1)) {
      conditions.push_back(make_compare(CompareOp::Equal, left[0], column));
    }
  }

  const JoinGraph& graph_;
  const JoinSteps& steps_;
};

Plan reorder(const Plan& plan, Estimator& estimator) {
  const PlanRewriter reorder_below = [&](const Plan& input) { return reorder(input, estimator); };
  if (!is_reorderable_join(plan)) {
    return map_inputs(plan, reorder_below);
  }
  const JoinGraph graph = make_join_graph(plan, reorder_below, estimator);
  return build_join_tree(graph, search_join_order(graph));
}

}  // namespace

Plan build_join_tree(const JoinGraph& graph, const JoinSteps& steps) {
  const RelationSet last = relation_set(graph.relations.size() - 1);
  return TreeBuilder(graph, steps).build(last | (last - 1));
}

Plan join_order(const Plan& plan, RuleContext& context) {
  if (context.options.disable_join_reorder) {
    return plan;
  }
  Estimator estimator(plan);
  return reorder(plan, estimator);
}

}  // namespace trawl
