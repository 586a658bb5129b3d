// Finds the vectors of one segment that are nearest to a query.

#pragma once

#include "base/query_context.h"
#include "index/vector/nearest_hits.h"
#include "index/vector/segment_rows.h"

namespace trawl::indexing {

// For EXPLAIN ANALYZE.
struct SearchWork {
  int64_t lists = 0;
  int64_t codes = 0;
  int64_t distances = 0;
};

// Offers them to `hits` with their true distances. It fills `hits` if the segment can. The query
// has the segment's dimensions and suits a WorkingQuery.
void search_segment(const SegmentRows& rows, const VectorView& query, const NearestGoal& goal,
                    NearestHits& hits, SearchWork& work, const QueryContext& context);

}  // namespace trawl::indexing
