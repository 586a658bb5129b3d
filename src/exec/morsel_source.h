// Sources over work that is already divided.

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/query_context.h"
#include "plan/batch_source.h"

namespace trawl {

// Gives a morsel's batches, then nothing. The driver skips batches with no rows.
using MorselReader = std::function<std::optional<Batch>()>;
// Gives the rows from `first` on, or what is left of them after a filter.
using RangeReader = std::function<Batch(size_t first, size_t count)>;

MorselReader read_in_batches(size_t first, size_t end, size_t batch_size, RangeReader read);

// `open` is called at most once for each morsel below `count`, by the thread that reads it.
std::shared_ptr<BatchSource> make_morsel_source(size_t count,
                                                std::function<MorselReader(size_t)> open);

// Rows 0 to `rows`, which `read` gives for each range of at most a batch. It is thread-safe.
std::shared_ptr<BatchSource> make_range_source(size_t rows, const QueryContext& context,
                                               RangeReader read);

// The rows of `batches`, which may be of any size.
std::shared_ptr<BatchSource> make_batch_source(std::vector<Batch> batches,
                                               const QueryContext& context);

}  // namespace trawl
