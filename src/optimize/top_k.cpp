// Keeps only the first rows while sorting, when a LIMIT discards the rest.
//
//   Limit 10
//     Sort x           =>       TopK 10 order: x
//
// Does not fire for an OFFSET with no LIMIT, or for so many rows that a full sort is as cheap.

#include "optimize/rules.h"

namespace trawl {

Plan top_k(const Plan& plan, RuleContext& /*context*/) {
  constexpr uint64_t most_rows = 1'000'000;
  return rewrite_bottom_up(plan, [](const Plan& node) {
    const auto* limit = node.as<plan::Limit>();
    const auto* sort = limit != nullptr ? node.input().as<plan::Sort>() : nullptr;
    if (sort == nullptr || !limit->count || *limit->count > most_rows ||
        limit->offset > most_rows) {
      return node;
    }
    return Plan(plan::TopK{sort->keys, *limit->count, limit->offset}, node.input().inputs());
  });
}

}  // namespace trawl
