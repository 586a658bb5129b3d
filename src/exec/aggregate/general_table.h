// Groups on keys of any types, stored by column.
//
// A batch is matched on hashes alone, and the matches are then confirmed a column at a time. The
// rare row whose hash misled it is looked up again by itself.

#pragma once

#include "exec/aggregate/group_table.h"

namespace trawl {

std::unique_ptr<GroupTable> make_general_table(size_t expected_groups, const AccountPtr& account);

}  // namespace trawl
