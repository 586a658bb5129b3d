// The functions that give another row's value: lag, lead, first_value, last_value and nth_value.

#pragma once

#include <memory>

#include "exec/window/frames.h"

namespace trawl {

// `arguments` are positions in the window's input.
std::unique_ptr<WindowFunction> make_row_pick(const plan::WindowPick& pick,
                                              std::vector<size_t> arguments, Frames frames,
                                              const QueryContext& context);

}  // namespace trawl
