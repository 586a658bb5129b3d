#include "index/index_kind.h"

#include "index/scalar/scalar_kinds.h"
#include "index/text/bm25_kind.h"
#include "index/vector/vector_kind.h"

namespace trawl::indexing {

std::span<const IndexKind* const> index_kinds() {
  static const std::vector<const IndexKind*> kinds{&bm25_kind(), &btree_kind(), &bitmap_kind(),
                                                   &vector_kind()};
  return kinds;
}

}  // namespace trawl::indexing
