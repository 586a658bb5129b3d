// How far a search must go in a segment. It depends on the data far more than on its size, so each
// build measures it, with some of the segment's own vectors as queries.

#pragma once

#include <array>

#include "index/vector/k_means.h"
#include "index/vector/sign_codes.h"

namespace trawl::indexing {

// The number of vectors to scan, nearest list first, to meet nearly all of a query's nearest 10,
// 100 and 1000.
using Reach = std::array<uint32_t, 3>;

Reach measure_reach(const Points& points, const Clusters& lists, CodedCost cost,
                    const QueryContext& context);

// The same for any number of neighbors.
double vectors_to_scan(const Reach& reach, double neighbors);

}  // namespace trawl::indexing
