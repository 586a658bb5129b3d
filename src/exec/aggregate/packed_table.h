// Groups on several booleans and integers, packed with their NULL flags into a few words that
// are hashed and compared as one.

#pragma once

#include "exec/aggregate/group_table.h"

namespace trawl {

// Null if the keys are of other types, or too wide.
std::unique_ptr<GroupTable> try_make_packed_table(std::span<const Type> keys,
                                                  size_t expected_groups,
                                                  const AccountPtr& account);

}  // namespace trawl
