// Reads the inside of a /*+ .. */ comment. It never throws: what is wrong is a hint's objection.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/nodes.h"

namespace trawl::binding {

struct WrittenHint {
  Hint hint;
  std::vector<std::string> tables;
};

// BROADCAST(a b) gives BROADCAST(a) and BROADCAST(b), and SHUFFLE likewise.
std::vector<WrittenHint> parse_hints(std::string_view text);

}  // namespace trawl::binding
