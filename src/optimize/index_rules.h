// The passes that a higher layer supplies. optimizer.cpp orders them among its own, and the
// contract of rules.h holds for them.

#pragma once

#include "optimize/optimizer.h"

namespace trawl {

class IndexRules {
 public:
  virtual ~IndexRules() = default;

  // Sees the plan as it was bound, with its constants computed.
  virtual Plan index_scores(const Plan& plan, IdAllocator& ids) = 0;
  // Filters are where they will stay, and nothing has been chosen by cost yet.
  virtual Plan index_scan(const Plan& plan, IdAllocator& ids) = 0;
  // There are top-ks, and no takes yet.
  virtual Plan index_top_k(const Plan& plan, IdAllocator& ids) = 0;
  virtual Plan index_nearest(const Plan& plan, IdAllocator& ids) = 0;
};

// With null for `indexes`, it is the optimize() of optimizer.h.
Plan optimize(const Plan& plan, const OptimizerOptions& options, IndexRules* indexes,
              const QueryContext& context);

}  // namespace trawl
