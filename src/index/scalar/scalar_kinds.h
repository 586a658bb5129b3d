// `USING btree` and `USING bitmap`. They have one format, and only the second takes lists.

#pragma once

#include "index/index_kind.h"

namespace trawl::indexing {

const IndexKind& btree_kind();
const IndexKind& bitmap_kind();

bool is_scalar(const IndexKind& kind);

}  // namespace trawl::indexing
