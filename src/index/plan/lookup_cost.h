// Whether scalar lookups beat a scan that tests their conditions.

#pragma once

#include <span>
#include <vector>

#include "index/plan/lookups.h"

namespace trawl::indexing {

struct LookupCandidate {
  Expr condition;
  std::shared_ptr<Lookup> lookup;
  double selectivity = 1;
};

enum class FoundRows : uint8_t {
  Fetched,
  Masked,  // they only tell a search which rows it may find
};

// Puts the most selective first, and returns how many of them are worth using: perhaps none.
size_t count_worthwhile(std::span<LookupCandidate> candidates, FoundRows found,
                        const QueryContext& context);

}  // namespace trawl::indexing
