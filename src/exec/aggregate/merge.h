#pragma once

#include <memory>
#include <vector>

#include "exec/aggregate/partial_aggregate.h"
#include "plan/batch_source.h"

namespace trawl {

using PartialAggregates = std::vector<std::unique_ptr<PartialAggregate>>;

// The aggregation's result: the keys, then the calls. A group's states are merged in the order of
// `partials`. Few groups are merged here and now. Many are merged as the source is read, a range
// of partitions to a morsel, so that each table fits the cache and is gone once it is output.
std::shared_ptr<BatchSource> merge_partials(PartialAggregates partials,
                                            std::shared_ptr<const AggregateShape> shape,
                                            const QueryContext& context);

}  // namespace trawl
