// Builds the segments of a vector index.

#pragma once

#include "index/vector/vector_segment.h"

namespace trawl::indexing {

// Its add() throws for vectors of different lengths. Its finish() uses all of the context's
// threads.
std::unique_ptr<SegmentBuilder> make_vector_segment_builder(Metric metric,
                                                            const QueryContext& context);

}  // namespace trawl::indexing
