// Any aggregate function as two: NAME.partial gives its states as a struct, and NAME.final merges
// those. So both compute as the function does on the threads of one machine.

#pragma once

#include "plan/plan.h"

namespace trawl::cluster {

struct Phases {
  plan::AggregateCall partial;
  // It defines the original's column.
  plan::AggregateCall final;
};

// One with DISTINCT can be split only if no two tasks have equal arguments.
bool can_split(const plan::AggregateCall& call);
Phases split_call(const plan::AggregateCall& call, IdAllocator& ids);

// As find_aggregate_function(), and the phases too. SQL cannot reach them, since a final phase
// trusts its states.
const AggregateFunction* find_aggregate_or_phase(std::string_view name);

}  // namespace trawl::cluster
