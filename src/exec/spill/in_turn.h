// Work that is done a part at a time, so that only one part is in memory.

#pragma once

#include <functional>

#include "exec/lowering.h"

namespace trawl {

// Lowers the next part, or gives nothing after the last. The lowering is new, and does not spill.
using NextPart = std::function<std::optional<Stream>(Lowering&)>;

// The rows of each part in turn, whose batches have this layout. A part is lowered when the one
// before it has ended, and uses all threads.
Stream run_in_turn(NextPart next_part, std::vector<ColumnId> layout, const QueryContext& context);

}  // namespace trawl
