// USING vector.

#pragma once

#include "function/distance.h"
#include "index/index_kind.h"

namespace trawl::indexing {

const IndexKind& vector_kind();

// Of an index of that kind, from its stored options.
Metric metric_of(const std::string& options);
// As the option spells it. Empty for a metric that no index can have.
std::string_view metric_name(Metric metric);

}  // namespace trawl::indexing
