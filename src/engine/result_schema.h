// What a result inherits from the tables that it reads.

#pragma once

#include <vector>

#include "plan/plan.h"
#include "trawl/result.h"

namespace trawl {

// A column that passes unchanged from a table keeps its metadata, and a result that has exactly a
// table's columns keeps the table's. Every field is nullable.
Schema result_schema(const Plan& bound);

// For each column, whether it passes from a NOT NULL column of a table and cannot be padded.
std::vector<bool> declared_not_null(const Plan& bound);

std::vector<ResultColumn> describe_columns(std::span<const Field> fields);

}  // namespace trawl
