// Any aggregate function, over each row's frame.

#pragma once

#include <memory>
#include <optional>

#include "exec/window/frames.h"

namespace trawl {

// Positions in the window's input.
struct AggregateColumns {
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
};

// `context` outlives the result.
std::unique_ptr<WindowFunction> make_frame_aggregate(const plan::AggregateCall& call,
                                                     AggregateColumns columns, Frames frames,
                                                     const QueryContext& context);

}  // namespace trawl
