// Finds a cheap bushy tree for a join graph: the cheapest one with no needless cross product, by
// dynamic programming over connected subgraphs (Moerkotte and Neumann's DPccp), or a greedy one
// where there are too many of those.

#pragma once

#include <unordered_map>

#include "optimize/join_order/join_graph.h"

namespace trawl {

// The best way that was found to join a set of relations.
struct JoinStep {
  double rows = 0;
  double cost = 0;
  // Both empty for a single relation.
  RelationSet left = 0;
  RelationSet right = 0;
  // The hint that asked for this join.
  std::optional<HintId> hint;
};

// Has a step for the set of all relations, and for the inputs of each step.
using JoinSteps = std::unordered_map<RelationSet, JoinStep>;

JoinSteps search_join_order(const JoinGraph& graph);

// Joins all relations by these steps, each predicate as early as it can be. In join_order.cpp.
Plan build_join_tree(const JoinGraph& graph, const JoinSteps& steps);

}  // namespace trawl
