// Finds the rows of one segment that have the greatest maxsim.

#pragma once

#include "index/vector/segment_search.h"

namespace trawl::indexing {

// As search_segment(), for one or more query vectors.
void search_by_max_sim(const SegmentRows& rows, std::span<const VectorView> query,
                       const NearestGoal& goal, NearestHits& hits, SearchWork& work,
                       const QueryContext& context);

}  // namespace trawl::indexing
