// Probing for the kinds that ask only whether a row has a match: semi, anti and mark joins.

#pragma once

#include <memory>

#include "exec/join/join_table.h"
#include "exec/stream.h"

namespace trawl::join {

// If the kind outputs the probe side, this outputs the result. If not, it outputs nothing and
// records the build rows' verdicts.
std::unique_ptr<OperatorState> open_verdict_probe(JoinTable& table);

}  // namespace trawl::join
