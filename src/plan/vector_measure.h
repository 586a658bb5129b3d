// The functions that rank vectors by nearness, as rules, operators and indexes see them.

#pragma once

#include <optional>

#include "expr/column_set.h"
#include "function/distance.h"
#include "plan/nodes.h"

namespace trawl {

// Whatever its form, a measure has a *cost*, of which less is nearer: the metric's distance, or the
// negated maxsim.
struct VectorMeasure {
  enum class Form : uint8_t { Distance, Similarity, MaxSim };

  Metric metric = Metric::Euclidean;
  Form form = Form::Distance;

  SortDirection nearest_first() const {
    return form == Form::Distance ? SortDirection::Ascending : SortDirection::Descending;
  }
  // The function's value at a cost. It is its own inverse.
  double value_at(double cost) const {
    if (form == Form::Distance) {
      return cost;
    }
    return form == Form::Similarity && metric == Metric::Cosine ? 1 - cost : -cost;
  }
  bool operator==(const VectorMeasure&) const = default;
};

// Empty unless it is a call of such a function, whose first two arguments are then the vectors.
std::optional<VectorMeasure> measure_of(const Expr& value);
// The same, but empty too unless the key puts the nearest first.
std::optional<VectorMeasure> measure_of(const SortKey& key);

// The argument of a measure that uses some of `searched` and nothing else, if the other argument,
// the query, uses none of them.
std::optional<size_t> searched_argument(const Expr& measure, const ColumnSet& searched);

}  // namespace trawl
