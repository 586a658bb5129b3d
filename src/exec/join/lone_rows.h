// The output that is made of one side's rows once their verdicts are final: the result of a semi,
// anti or mark join, and the padded rows of an outer join.

#pragma once

#include <span>

#include "exec/join/join_layout.h"
#include "exec/join/verdicts.h"

namespace trawl::join {

// `outputs` holds the output columns of `side`, with a row for each verdict. The result has the
// join's layout, and may have no rows.
Batch output_lone_rows(const JoinLayout& layout, const SideLayout& side, Batch outputs,
                       std::span<const Verdict> verdicts);

// The same for a whole batch of the probe side.
Batch output_lone_probe_rows(const JoinLayout& layout, const Batch& probe,
                             std::span<const Verdict> verdicts);

}  // namespace trawl::join
