// Puts a SELECT's hints on the joins of its FROM clause, where the optimizer finds them.

#pragma once

#include <string_view>

#include "bind/block.h"

namespace trawl::binding {

// `block.input` is the FROM clause. Each hint is added to the statement's `hints`; one that cannot
// apply gets an objection and leaves the plan alone.
void apply_hints(std::string_view text, Block& block, std::vector<Hint>& hints);

}  // namespace trawl::binding
