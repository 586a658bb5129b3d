// Groups on one integer, in the cheapest way that the keys so far allow: by runs while they
// ascend, by position in an array while their range is small, and else by hashing.

#pragma once

#include "exec/aggregate/group_table.h"

namespace trawl {

// Null unless there is one key, of 32 or 64 bits.
std::unique_ptr<GroupTable> try_make_integer_table(std::span<const Type> keys,
                                                   size_t expected_groups,
                                                   const AccountPtr& account);

}  // namespace trawl
