#include "optimize/join_order/search.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "optimize/join_order/cost_model.h"

namespace trawl {
namespace {

// Enough for a chain of 40 relations, a star of 12 or a clique of 9; a few milliseconds.
constexpr int exhaustive_budget = 25'000;

// The relations up to and including this one.
RelationSet up_to(size_t relation) {
  return relation_set(relation) | (relation_set(relation) - 1);
}

// Which relations are worth joining to which.
class Neighbors {
 public:
  explicit Neighbors(const JoinGraph& graph) : of_relation_(graph.relations.size()) {
    for (const JoinGraph::KeyClass& keys : graph.key_classes) {
      RelationSet relations = 0;
      for (const JoinGraph::KeyColumn& key : keys) {
        relations |= relation_set(key.relation);
      }
      connect(relations);
    }
    for (const JoinGraph::Predicate& predicate : graph.predicates) {
      connect(predicate.required);
    }
    for (size_t i = 0; i < graph.relations.size(); ++i) {
      if (const auto& attachment = graph.relations[i].attachment) {
        connect(attachment->required | relation_set(i));
      }
    }
  }

  RelationSet of(RelationSet set) const {
    RelationSet neighbors = 0;
    for (RelationSet rest = set; rest != 0; rest &= rest - 1) {
      neighbors |= of_relation_[first_relation(rest)];
    }
    return neighbors & ~set;
  }

 private:
  void connect(RelationSet relations) {
    for (RelationSet rest = relations; rest != 0; rest &= rest - 1) {
      of_relation_[first_relation(rest)] |= relations;
    }
  }

  std::vector<RelationSet> of_relation_;
};

class Search {
 public:
  explicit Search(const JoinGraph& graph)
      : count_(graph.relations.size()), costs_(graph), neighbors_(graph) {
    for (size_t i = 0; i < count_; ++i) {
      steps_[relation_set(i)] = {costs_.rows(relation_set(i))};
    }
  }

  JoinSteps run() {
    for (size_t i = count_; i-- > 0 && budget_ > 0;) {
      const auto pair_up = [&](RelationSet set) { pair_with_complements(set); };
      pair_up(relation_set(i));
      grow(relation_set(i), up_to(i), pair_up);
    }
    join_greedily(budget_ > 0 ? solved_components() : single_relations());
    return std::move(steps_);
  }

 private:
  // Visits each connected superset of `set` that avoids `excluded`, subsets before supersets.
  template <class Visit>
  void grow(RelationSet set, RelationSet excluded, const Visit& visit) {
    const RelationSet fringe = neighbors_.of(set) & ~excluded;
    const auto next = [&](RelationSet subset) { return (subset - fringe) & fringe; };
    for (RelationSet added = next(0); added != 0 && --budget_ > 0; added = next(added)) {
      visit(set | added);
    }
    for (RelationSet added = next(0); added != 0 && budget_ > 0; added = next(added)) {
      grow(set | added, excluded | fringe, visit);
    }
  }

  void pair_with_complements(RelationSet left) {
    if (!steps_.contains(left)) {
      return;
    }
    const RelationSet excluded = left | up_to(first_relation(left));
    const RelationSet fringe = neighbors_.of(left) & ~excluded;
    const auto pair_up = [&](RelationSet right) { consider(left, right); };
    for (RelationSet rest = fringe; rest != 0 && --budget_ > 0; rest &= rest - 1) {
      const size_t start = first_relation(rest);
      pair_up(relation_set(start));
      grow(relation_set(start), excluded | (fringe & up_to(start)), pair_up);
    }
  }

  // Records the join if it is the best way yet to make its set. Returns its own cost, if it is
  // allowed.
  std::optional<double> consider(RelationSet left, RelationSet right) {
    const auto found = steps_.find(right);
    if (found == steps_.end()) {
      return std::nullopt;
    }
    const JoinStep left_step = steps_.at(left);
    const JoinStep right_step = found->second;
    const auto own_cost = costs_.join_cost({left, left_step.rows}, {right, right_step.rows});
    if (!own_cost) {
      return std::nullopt;
    }
    const auto [best, is_first] = steps_.try_emplace(left | right);
    const double rows = is_first ? costs_.rows(left | right) : best->second.rows;
    const double cost = left_step.cost + right_step.cost + *own_cost + rows;
    if (is_first || cost < best->second.cost) {
      best->second = {rows, cost, left, right};
    }
    return own_cost;
  }

  std::vector<RelationSet> single_relations() const {
    std::vector<RelationSet> parts;
    for (size_t i = 0; i < count_; ++i) {
      parts.push_back(relation_set(i));
    }
    return parts;
  }

  // The connected components, or the single relations if some component has no plan.
  std::vector<RelationSet> solved_components() const {
    std::vector<RelationSet> parts;
    for (RelationSet rest = up_to(count_ - 1); rest != 0; rest &= ~parts.back()) {
      RelationSet component = relation_set(first_relation(rest));
      while (const RelationSet more = neighbors_.of(component)) {
        component |= more;
      }
      if (!steps_.contains(component)) {
        return single_relations();
      }
      parts.push_back(component);
    }
    return parts;
  }

  // Joins the two parts with the cheapest result, until one is left. Cross products come last.
  void join_greedily(std::vector<RelationSet> parts) {
    while (parts.size() > 1) {
      std::optional<std::tuple<bool, double, size_t, size_t>> best;
      for (size_t i = 0; i < parts.size(); ++i) {
        const RelationSet neighbors = neighbors_.of(parts[i]);
        for (size_t j = i + 1; j < parts.size(); ++j) {
          const bool is_cross = (neighbors & parts[j]) == 0;
          if (is_cross && best && !std::get<0>(*best)) {
            continue;
          }
          if (const std::optional<double> cost = consider(parts[i], parts[j])) {
            const std::tuple candidate(is_cross, *cost + steps_.at(parts[i] | parts[j]).rows, i, j);
            best = best ? std::min(*best, candidate) : candidate;
          }
        }
      }
      check(best.has_value(), "some two parts of a join graph can be joined");
      const auto [is_cross, cost, i, j] = *best;
      parts[i] |= parts[j];
      parts.erase(parts.begin() + static_cast<ptrdiff_t>(j));
    }
  }

  size_t count_;
  CostModel costs_;
  Neighbors neighbors_;
  JoinSteps steps_;
  int budget_ = exhaustive_budget;
};

}  // namespace

JoinSteps search_join_order(const JoinGraph& graph) {
  return Search(graph).run();
}

}  // namespace trawl
