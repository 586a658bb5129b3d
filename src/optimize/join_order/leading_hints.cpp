// Joins the tables of each LEADING hint first, in its order, and pins those joins. join_order then
// places the other tables around them.
//
//   LEADING(c a)
//
//   InnerJoin on b.k = c.k                 InnerJoin on a.k = b.k
//     InnerJoin on a.k = b.k                 InnerJoin on c.k = a.k, pinned
//       a                           =>         c
//       b                                      a
//     c                                      b
//
// Does not fire for an order that the join graph forbids, such as LEADING(b c) for
// `a LEFT JOIN b ON a.k = b.k JOIN c`.

#include <algorithm>
#include <map>

#include "optimize/join_order/cost_model.h"
#include "optimize/join_order/search.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"

namespace trawl {
namespace {

uint32_t table_count(std::span<const Hint> hints, HintId id) {
  return hints[static_cast<size_t>(id)].table_count;
}

// The steps for a graph: the chain of each hint that can be followed, and the rest in any order.
class HintedSteps {
 public:
  explicit HintedSteps(const JoinGraph& graph) : graph_(graph), costs_(graph) {}

  // Empty if no hint can be followed.
  JoinSteps make(std::span<const Hint> hints) && {
    std::map<HintId, std::map<uint32_t, RelationSet>> places;
    for (size_t i = 0; i < graph_.relations.size(); ++i) {
      steps_[relation_set(i)] = {graph_.relations[i].rows};
      const InputHints& named = graph_.relations[i].hints;
      if (!named.leading) {
        continue;
      }
      auto& found = places[*named.leading];
      found[named.place] = relation_set(i);
      if (found.size() == table_count(hints, *named.leading)) {
        // A WITH query that is read twice brings its hint twice.
        add_chain(*named.leading, std::exchange(found, {}));
      }
    }
    if (chains_.empty()) {
      return {};
    }
    add_rest();
    return std::move(steps_);
  }

 private:
  void add_chain(HintId hint, const std::map<uint32_t, RelationSet>& places) {
    JoinSteps chain;
    RelationSet joined = 0;
    for (const auto& [place, next] : places) {
      if (joined != 0) {
        if (!costs_.join_cost({joined, 1}, {next, 1})) {
          return;
        }
        chain[joined | next] = {costs_.rows(joined | next), 0, joined, next, hint};
      }
      joined |= next;
    }
    steps_.merge(chain);
    chains_.push_back(joined);
  }

  // In the graph's order, an attached relation comes after those that it needs.
  void add_rest() {
    RelationSet joined = 0;
    for (size_t i = 0; i < graph_.relations.size(); ++i) {
      const auto chain = std::ranges::find_if(
          chains_, [&](RelationSet set) { return is_subset(relation_set(i), set); });
      const RelationSet next = chain != chains_.end() ? *chain : relation_set(i);
      if (joined != 0 && !is_subset(next, joined)) {
        steps_[joined | next] = {costs_.rows(joined | next), 0, joined, next};
      }
      joined |= next;
    }
  }

  const JoinGraph& graph_;
  CostModel costs_;
  JoinSteps steps_;
  std::vector<RelationSet> chains_;
};

// `plan` with its joins pinned, if they join the hint's tables up to `place` in its order already.
// This serves the joins that no graph holds, such as full ones.
std::optional<Plan> pin_as_written(const Plan& plan, HintId hint, uint32_t place) {
  if (plan.is<plan::Filter>()) {
    const std::optional<Plan> below = pin_as_written(plan.input(), hint, place);
    return below ? std::optional(plan.with_inputs({*below})) : std::nullopt;
  }
  if (!plan.is<plan::Join>()) {
    return std::nullopt;
  }
  plan::Join join = *plan.as<plan::Join>();
  const auto is_at = [&](const InputHints& input, uint32_t wanted) {
    return input.leading == hint && input.place == wanted;
  };
  const bool last_is_right = is_at(join.hints.right, place);
  if (!last_is_right && !is_at(join.hints.left, place)) {
    return std::nullopt;
  }
  std::vector<Plan> inputs = plan.inputs();
  if (place != 1 || !is_at(last_is_right ? join.hints.left : join.hints.right, 0)) {
    Plan& earlier = inputs[last_is_right ? 0 : 1];
    const std::optional<Plan> pinned = pin_as_written(earlier, hint, place - 1);
    if (!pinned) {
      return std::nullopt;
    }
    earlier = *pinned;
  }
  join.hints.order = hint;
  return Plan(std::move(join), std::move(inputs));
}

class LeadingFollower {
 public:
  LeadingFollower(const Plan& root, std::vector<Hint>& hints) : estimator_(root), hints_(hints) {}

  Plan rewrite(const Plan& plan) {
    Plan result = map_inputs(pin(reorder(plan)), [&](const Plan& input) { return rewrite(input); });
    if (!result.is<plan::Join>()) {
      return result;
    }
    plan::Join join = *result.as<plan::Join>();
    for (InputHints* input : {&join.hints.left, &join.hints.right}) {
      if (input->leading && input->leading != join.hints.order) {
        object_to(*input->leading);
      }
      *input = {input->distribution};
    }
    return result.with_node(std::move(join));
  }

 private:
  // Called for each table of a hint that is not followed.
  void object_to(HintId id) {
    Hint& hint = hints_[static_cast<size_t>(id)];
    hint.objection =
        ++tables_seen_[id] < hint.table_count
            ? "the join of one of its tables was rewritten or removed"
            : "an outer, semi, anti or lateral join, or a volatile condition, forbids that order";
  }

  Plan reorder(const Plan& plan) {
    if (!is_reorderable_join(plan)) {
      return plan;
    }
    const JoinGraph graph = make_join_graph(plan, std::identity(), estimator_);
    const JoinSteps steps = HintedSteps(graph).make(hints_);
    return steps.empty() ? plan : build_join_tree(graph, steps);
  }

  Plan pin(const Plan& plan) const {
    const auto* join = plan.as<plan::Join>();
    if (join == nullptr || join->hints.order) {
      return plan;
    }
    const std::optional<HintId> hint =
        join->hints.right.leading ? join->hints.right.leading : join->hints.left.leading;
    return hint ? pin_as_written(plan, *hint, table_count(hints_, *hint) - 1).value_or(plan) : plan;
  }

  Estimator estimator_;
  std::vector<Hint>& hints_;
  std::map<HintId, uint32_t> tables_seen_;
};

}  // namespace

Plan leading_hints(const Plan& plan, RuleContext& context) {
  if (context.options.disable_join_reorder ||
      std::ranges::count(context.hints, HintKind::Leading, &Hint::kind) == 0) {
    return plan;
  }
  return LeadingFollower(plan, context.hints).rewrite(plan);
}

}  // namespace trawl
