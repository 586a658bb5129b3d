// The sizes of a join graph's partial results, and what it costs to make them.

#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "optimize/join_order/join_graph.h"

namespace trawl {

class CostModel {
 public:
  explicit CostModel(const JoinGraph& graph);

  // The same for every order in which the set is joined.
  double rows(RelationSet set) const;

  struct Input {
    RelationSet set;
    double rows;
  };
  // The work of one join, in rows, not counting its output. Empty if the join is not allowed.
  std::optional<double> join_cost(Input left, Input right) const;

 private:
  // How much likelier two relations are to agree on all their keys than independence would say.
  struct CompositeKey {
    size_t earlier;
    double log_correction;
  };

  bool has_equality(RelationSet left, RelationSet right) const;
  bool has_alternative_keys(RelationSet left, RelationSet right) const;

  const JoinGraph& graph_;
  std::vector<RelationSet> class_relations_;
  // By the later relation.
  std::vector<std::vector<CompositeKey>> composite_keys_;
  // Whether a predicate implies keys, by its index and those of its relations that are on the left.
  mutable std::map<std::pair<size_t, RelationSet>, bool> implies_keys_;
};

}  // namespace trawl
