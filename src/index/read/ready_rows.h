// A source whose first rows have been computed already.

#pragma once

#include <memory>

#include "plan/batch_source.h"

namespace trawl::indexing {

// A morsel of `rows`, which may be none, and then the morsels of `rest`, which may be null.
std::unique_ptr<BatchSource> make_ready_rows(Batch rows, Details details,
                                             std::unique_ptr<BatchSource> rest = nullptr);

}  // namespace trawl::indexing
