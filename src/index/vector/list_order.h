// A segment's lists, nearest centroid first. Centroids are coded like any vector, so only those
// that may come next are measured exactly.

#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "index/vector/vector_segment.h"

namespace trawl::indexing {

struct CostedList {
  float cost = 0;
  uint32_t list = 0;
};

// Its arguments outlive it.
class ListOrder {
 public:
  // About `expected` lists will be asked for.
  ListOrder(const VectorSegment& segment, const WorkingQuery& query, const CodeScanner& scanner,
            size_t expected);

  std::optional<CostedList> next();

 private:
  void admit_more();
  void measure_next();

  const VectorSegment& segment_;
  const WorkingQuery& query_;
  // For each list, a cost that its centroid is unlikely to be below.
  Array<float> bounds_;
  // Some of those, by which to pick the next cutoff.
  std::vector<float> sample_;
  size_t wanted_;
  // Each list with a bound up to this is waiting, measured or given out.
  float cutoff_ = -INFINITY;
  // By bound, the least last.
  std::vector<CostedList> waiting_;
  // A heap by true cost.
  std::vector<CostedList> measured_;
};

}  // namespace trawl::indexing
