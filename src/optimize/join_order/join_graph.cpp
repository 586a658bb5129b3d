#include "optimize/join_order/join_graph.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "optimize/join_alternatives.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

// Whether `plan` is a reorderable join, perhaps under filters that may go anywhere.
bool leads_to_join(const Plan& plan) {
  const auto* filter = plan.as<plan::Filter>();
  if (filter != nullptr && std::ranges::all_of(filter->conjuncts, is_harmless)) {
    return leads_to_join(plan.input());
  }
  return is_reorderable_join(plan);
}

bool is_nested_loop(const Plan& plan) {
  const ColumnSet& left = plan.input(0).column_set();
  const ColumnSet& right = plan.input(1).column_set();
  const plan::Join& join = *plan.as<plan::Join>();
  return choose_join_strategy(join, left, right).algorithm == JoinAlgorithm::NestedLoop &&
         find_alternatives(join, left, right).empty();
}

class GraphBuilder {
 public:
  GraphBuilder(const PlanRewriter& prepare, Estimator& estimator)
      : prepare_(prepare), estimator_(estimator) {}

  JoinGraph build(const Plan& join) {
    add(join);
    for (JoinGraph::KeyClass& keys : graph_.key_classes) {
      std::ranges::stable_sort(keys, {}, [](const auto& key) { return key.estimate.distinct; });
    }
    return std::move(graph_);
  }

 private:
  static constexpr size_t most_joins = std::numeric_limits<RelationSet>::digits - 1;

  // Returns the relations of `plan`. The first of them is not attached.
  RelationSet add(const Plan& plan) {
    if (joins_ == most_joins || !leads_to_join(plan)) {
      return add_relation(plan);
    }
    if (const auto* join = plan.as<plan::Join>()) {
      ++joins_;
      return join->kind == JoinKind::Inner ? add_inner_join(plan, *join)
                                           : add_attached(plan, *join);
    }
    const RelationSet below = add(plan.input());
    add_conditions(plan.as<plan::Filter>()->conjuncts, below);
    return below;
  }

  RelationSet add_input(const Plan& input, const InputHints& hints) {
    return hints == InputHints() ? add(input) : add_relation(input, hints);
  }

  RelationSet add_relation(const Plan& original, const InputHints& hints = {}) {
    const Plan plan = prepare_(original);
    const size_t index = graph_.relations.size();
    for (const ColumnId column : plan.column_set()) {
      owners_.emplace(column, index);
    }
    graph_.relations.push_back({plan, std::max(estimator_.rows(plan), 1.0), std::nullopt, hints});
    return relation_set(index);
  }

  RelationSet add_inner_join(const Plan& plan, const plan::Join& join) {
    const RelationSet left = add_input(plan.input(0), join.hints.left);
    const RelationSet both = left | add_input(plan.input(1), join.hints.right);
    add_conditions(join.conditions, both);
    return both;
  }

  RelationSet add_attached(const Plan& plan, plan::Join join) {
    const JoinSide base_side =
        outputs_side(join.kind, JoinSide::Left) && join.kind != JoinKind::Right ? JoinSide::Left
                                                                                : JoinSide::Right;
    if (base_side == JoinSide::Right) {
      join.kind = *swap_sides(join.kind);
      std::swap(join.hints.left, join.hints.right);
    }
    const RelationSet base = add_input(input_on(plan, base_side), join.hints.left);
    const RelationSet attached =
        add_relation(input_on(plan, opposite(base_side)), join.hints.right);
    if (join.mark) {
      owners_.emplace(join.mark->id, first_relation(attached));
    }
    RelationSet required = 0;
    for (const auto* tests : {&join.conditions, &join.membership}) {
      for (const Expr& test : *tests) {
        required |= with_guards(test, base);
      }
    }
    required &= base;
    graph_.relations.back().attachment = {std::move(join), or_first_of(base, required),
                                          estimator_.growth(plan, base_side), is_nested_loop(plan)};
    return base | attached;
  }

  static RelationSet or_first_of(RelationSet scope, RelationSet relations) {
    return relations != 0 ? relations : relation_set(first_relation(scope));
  }

  RelationSet relations_of(const Expr& expression) const {
    RelationSet relations = 0;
    for (const ColumnId column : referenced_columns(expression)) {
      relations |= relation_set(owners_.at(column));
    }
    return relations;
  }

  // The relations that `test` uses and, if it can fail, the semi and anti joins that filter them.
  RelationSet with_guards(const Expr& test, RelationSet scope) const {
    RelationSet required = relations_of(test);
    for (RelationSet rest = test.can_fail() ? scope : 0; rest != 0; rest &= rest - 1) {
      const auto& attachment = graph_.relations[first_relation(rest)].attachment;
      if (attachment && !outputs_pairs(attachment->join.kind) &&
          is_subset(attachment->required, required)) {
        required |= relation_set(first_relation(rest));
      }
    }
    return required;
  }

  ColumnEstimate estimate(ColumnId column) const {
    const Plan& owner = graph_.relations[owners_.at(column)].plan;
    return owner.column_set().contains(column) ? estimator_.column(owner, column)
                                               : ColumnEstimate{.distinct = 2};
  }

  void add_conditions(std::span<const Expr> conditions, RelationSet scope) {
    for (const Expr& condition : flatten_conjuncts(conditions)) {
      if (is_key(condition)) {
        equate(condition.argument(0), condition.argument(1));
        continue;
      }
      JoinGraph::Predicate predicate{
          condition, or_first_of(scope, with_guards(condition, scope)),
          selectivity({&condition, 1}, [&](ColumnId column) { return estimate(column); })};
      if (is_equality(condition)) {
        predicate.left_operand = relations_of(condition.argument(0));
        predicate.right_operand = relations_of(condition.argument(1));
      }
      graph_.predicates.push_back(std::move(predicate));
    }
  }

  bool is_key(const Expr& condition) const {
    const auto pair = as_column_equality(condition);
    if (!pair || !is_comparison(condition, CompareOp::Equal)) {
      return false;
    }
    const size_t left = owners_.at(pair->first);
    const size_t right = owners_.at(pair->second);
    return left != right && !graph_.relations[left].attachment &&
           !graph_.relations[right].attachment;
  }

  size_t class_of(const Expr& column) {
    std::vector<JoinGraph::KeyClass>& classes = graph_.key_classes;
    for (size_t i = 0; i < classes.size(); ++i) {
      if (std::ranges::count(classes[i], column, &JoinGraph::KeyColumn::column) > 0) {
        return i;
      }
    }
    const ColumnId id = *as_column(column);
    classes.push_back({{column, owners_.at(id), estimate(id)}});
    return classes.size() - 1;
  }

  void equate(const Expr& left, const Expr& right) {
    const size_t into = class_of(left);
    const size_t from = class_of(right);
    std::vector<JoinGraph::KeyClass>& classes = graph_.key_classes;
    if (into != from) {
      classes[into].insert(classes[into].end(), classes[from].begin(), classes[from].end());
      classes.erase(classes.begin() + static_cast<ptrdiff_t>(from));
    }
  }

  const PlanRewriter& prepare_;
  Estimator& estimator_;
  JoinGraph graph_;
  std::unordered_map<ColumnId, size_t> owners_;
  size_t joins_ = 0;
};

}  // namespace

const JoinGraph::Attachment* JoinGraph::pending_attachment(RelationSet set) const {
  const auto& attachment = relations[first_relation(set)].attachment;
  return std::has_single_bit(set) && attachment ? &*attachment : nullptr;
}

bool is_reorderable_join(const Plan& plan) {
  const auto* join = plan.as<plan::Join>();
  return join != nullptr && !join->hints.order && join->kind != JoinKind::Full &&
         join->kind != JoinKind::Single &&
         std::ranges::none_of(join->conditions, &Expr::is_volatile) &&
         std::ranges::none_of(join->membership, &Expr::is_volatile);
}

JoinGraph make_join_graph(const Plan& join, const PlanRewriter& prepare, Estimator& estimator) {
  return GraphBuilder(prepare, estimator).build(join);
}

}  // namespace trawl
