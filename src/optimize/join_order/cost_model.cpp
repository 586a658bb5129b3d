#include "optimize/join_order/cost_model.h"

#include <algorithm>
#include <cmath>

#include "optimize/join_alternatives.h"

namespace trawl {
namespace {

// Relative to making one output row.
constexpr double build_cost = 2;
constexpr double probe_cost = 0.5;

// Sizes are multiplied as logarithms, since 64 of them overflow a double.
double safe_log(double factor) {
  return std::log(std::max(factor, 1e-30));
}

double log_selectivity(const KeyEstimate& key) {
  return safe_log(key_selectivity({&key, 1}));
}

std::vector<KeyEstimate> keys_between(const JoinGraph& graph, size_t left, size_t right) {
  std::vector<KeyEstimate> keys;
  for (const JoinGraph::KeyClass& columns : graph.key_classes) {
    const auto in_left = std::ranges::find(columns, left, &JoinGraph::KeyColumn::relation);
    const auto in_right = std::ranges::find(columns, right, &JoinGraph::KeyColumn::relation);
    if (in_left != columns.end() && in_right != columns.end()) {
      keys.push_back({in_left->estimate, in_right->estimate});
    }
  }
  return keys;
}

double log_class_selectivity(const JoinGraph::KeyClass& columns, RelationSet set) {
  const ColumnEstimate* narrowest = nullptr;
  double total = 0;
  for (const JoinGraph::KeyColumn& key : columns) {
    if (!is_subset(relation_set(key.relation), set)) {
      continue;
    }
    if (narrowest == nullptr) {
      narrowest = &key.estimate;
    } else {
      total += log_selectivity({*narrowest, key.estimate});
    }
  }
  return total;
}

ColumnSet columns_of(const JoinGraph& graph, RelationSet set) {
  ColumnSet columns;
  for (RelationSet rest = set; rest != 0; rest &= rest - 1) {
    const JoinGraph::Relation& relation = graph.relations[first_relation(rest)];
    columns.insert(relation.plan.column_set());
    if (relation.attachment && relation.attachment->join.mark) {
      columns.insert(relation.attachment->join.mark->id);
    }
  }
  return columns;
}

}  // namespace

CostModel::CostModel(const JoinGraph& graph)
    : graph_(graph), composite_keys_(graph.relations.size()) {
  for (const JoinGraph::KeyClass& columns : graph.key_classes) {
    RelationSet& relations = class_relations_.emplace_back();
    for (const JoinGraph::KeyColumn& key : columns) {
      relations |= relation_set(key.relation);
    }
  }
  for (size_t later = 0; later < graph.relations.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const std::vector<KeyEstimate> keys = keys_between(graph, earlier, later);
      if (keys.size() > 1) {
        double correction = safe_log(key_selectivity(keys));
        for (const KeyEstimate& key : keys) {
          correction -= log_selectivity(key);
        }
        composite_keys_[later].push_back({earlier, correction});
      }
    }
  }
}

double CostModel::rows(RelationSet set) const {
  if (graph_.pending_attachment(set) != nullptr) {
    return graph_.relations[first_relation(set)].rows;
  }
  double total = 0;
  for (RelationSet rest = set; rest != 0; rest &= rest - 1) {
    const JoinGraph::Relation& relation = graph_.relations[first_relation(rest)];
    total += safe_log(relation.attachment ? relation.attachment->growth : relation.rows);
    double correction = 0;
    for (const CompositeKey& key : composite_keys_[first_relation(rest)]) {
      if (is_subset(relation_set(key.earlier), set)) {
        correction = std::max(correction, key.log_correction);
      }
    }
    total += correction;
  }
  for (const JoinGraph::Predicate& predicate : graph_.predicates) {
    total += is_subset(predicate.required, set) ? safe_log(predicate.selectivity) : 0;
  }
  for (size_t i = 0; i < class_relations_.size(); ++i) {
    if (std::popcount(class_relations_[i] & set) > 1) {
      total += log_class_selectivity(graph_.key_classes[i], set);
    }
  }
  return std::exp(std::clamp(total, 0.0, 230.0));
}

bool CostModel::has_equality(RelationSet left, RelationSet right) const {
  const auto spans = [&](RelationSet relations) {
    return (relations & left) != 0 && (relations & right) != 0;
  };
  const auto is_key = [&](const JoinGraph::Predicate& predicate) {
    const RelationSet a = predicate.left_operand;
    const RelationSet b = predicate.right_operand;
    return is_subset(predicate.required, left | right) && a != 0 && b != 0 &&
           ((is_subset(a, left) && is_subset(b, right)) ||
            (is_subset(a, right) && is_subset(b, left)));
  };
  return std::ranges::any_of(class_relations_, spans) ||
         std::ranges::any_of(graph_.predicates, is_key);
}

bool CostModel::has_alternative_keys(RelationSet left, RelationSet right) const {
  for (size_t i = 0; i < graph_.predicates.size(); ++i) {
    const JoinGraph::Predicate& predicate = graph_.predicates[i];
    const RelationSet on_left = predicate.required & left;
    const RelationSet on_right = predicate.required & right;
    if (on_left == 0 || on_right == 0 || (on_left | on_right) != predicate.required) {
      continue;
    }
    const auto [known, is_new] = implies_keys_.try_emplace({i, on_left});
    if (is_new) {
      known->second = implies_keys(predicate.condition, columns_of(graph_, on_left),
                                   columns_of(graph_, on_right));
    }
    if (known->second) {
      return true;
    }
  }
  return false;
}

std::optional<double> CostModel::join_cost(Input left, Input right) const {
  if (graph_.pending_attachment(left.set) != nullptr) {
    std::swap(left, right);
  }
  const JoinGraph::Attachment* attachment = graph_.pending_attachment(right.set);
  if (graph_.pending_attachment(left.set) != nullptr ||
      (attachment != nullptr && !is_subset(attachment->required, left.set))) {
    return std::nullopt;
  }
  const bool is_indexed = attachment != nullptr ? !attachment->is_nested_loop
                                                : has_equality(left.set, right.set) ||
                                                      has_alternative_keys(left.set, right.set);
  const auto [build, probe] = std::minmax(left.rows, right.rows);
  return build * build_cost + (is_indexed ? probe : probe * build) * probe_cost;
}

}  // namespace trawl
