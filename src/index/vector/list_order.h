// A segment's lists, nearest centroid first. Centroids are coded like any vector, so only those
// that may come next are measured exactly.
//
// The centroid of a sparse list is never measured, since its rows cost no more. Such a list is
// *met* as soon as it may come next, and is given out when it surely has.

#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "index/vector/segment_rows.h"

namespace trawl::indexing {

struct CostedList {
  float cost = 0;
  uint32_t list = 0;
};

// Its arguments outlive it.
class ListOrder {
 public:
  // About `expected` lists will be asked for.
  ListOrder(const SegmentRows& rows, const WorkingQuery& query, const CodeScanner& scanner,
            size_t expected);

  std::optional<CostedList> next();
  // The sparse lists with any row that have been met. The caller may clear it.
  std::vector<uint32_t>& met() { return met_; }

 private:
  void admit_more();
  void measure_next();

  const SegmentRows& rows_;
  const VectorSegment& segment_;
  const WorkingQuery& query_;
  // What an estimate may be off by, for each unit of its weight.
  float margin_;
  // For each list, a cost that its centroid is unlikely to be below.
  Array<float> bounds_;
  // Some of those, by which to pick the next cutoff.
  std::vector<CostedList> sample_;
  size_t wanted_;
  // Each list with a bound up to this is waiting, measured or given out.
  float cutoff_ = -INFINITY;
  // By bound, the least last.
  std::vector<CostedList> waiting_;
  // A heap by true cost.
  std::vector<CostedList> measured_;
  std::vector<uint32_t> met_;
};

}  // namespace trawl::indexing
