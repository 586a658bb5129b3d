#pragma once

#include "plan/plan.h"

namespace trawl {

// Whether `plan` only filters and projects a table's rows, with no index and nothing volatile. It
// then gives the same rows however often, and in whatever order, the table is read.
bool is_plain_scan(const Plan& plan);

}  // namespace trawl
