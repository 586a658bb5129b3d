// USING bm25.

#pragma once

#include "index/index_kind.h"

namespace trawl::indexing {

const IndexKind& bm25_kind();

}  // namespace trawl::indexing
