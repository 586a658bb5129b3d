// Rules out most pairs of queries and candidates by a matrix multiplication, whose rounding it
// allows for. So it changes which distances are computed, and never a result.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "column/vector.h"
#include "function/distance.h"
#include "function/dot_products.h"

namespace trawl {

// Any number of threads may use it.
class DistanceScreen {
 public:
  // `queries` are lists of floats or of doubles, in any encoding. The metric is not Taxicab.
  DistanceScreen(Metric metric, Vector queries, const AccountPtr& account);

  // It takes only vectors of one length, with finite numbers of an ordinary size. These ascend.
  Rows taken_queries() const { return taken_; }

  // Is given a pair's true distance, and returns the greatest that is now of use to the query.
  using Offer = std::function<double(Row query, Row candidate, double distance)>;

  // Offers at least the pairs of taken vectors whose distance is at most `limits[query]`. Returns
  // the candidates that it does not take. They have the queries' type of numbers.
  std::vector<Row> run(const Vector& candidates, std::span<const double> limits,
                       const Offer& offer) const;

 private:
  class Taken;

  double measure(Row query, const Vector& candidates, Row candidate) const;
  float threshold(size_t taken, double limit) const;

  Metric metric_;
  Vector queries_;
  size_t dimensions_ = 0;
  // Of a dot product, relative to the product of the lengths.
  float tolerance_ = 0;
  std::vector<Row> taken_;
  // For each taken query.
  std::vector<float> lengths_;
  std::vector<VectorPanel> panels_;
};

}  // namespace trawl
