// The best rows of a text query, found without scoring most of the others.

#pragma once

#include "index/text/resolved_query.h"

namespace trawl::indexing {

// As TextSearch::best().
std::vector<Hit> find_best(const ResolvedQuery& query, size_t count, Ties ties,
                           const RowBitmap* among);

}  // namespace trawl::indexing
