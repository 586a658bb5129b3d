// Probing for the kinds that output matching pairs: inner, outer and single joins.

#pragma once

#include <memory>

#include "exec/join/join_table.h"
#include "exec/stream.h"

namespace trawl::join {

// Outputs the pairs and the unmatched probe rows, and records which build rows matched.
std::unique_ptr<OperatorState> open_pair_probe(JoinTable& table);

}  // namespace trawl::join
