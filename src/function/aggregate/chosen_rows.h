// An accumulator that keeps one row of its arguments, of any types, for each group.

#pragma once

#include "function/aggregate/aggregate_library.h"

namespace trawl {

enum class Choice : uint8_t { Least, Greatest, First };

// The last argument is the key that rows are chosen by, and the first is the result. Rows whose key
// is NULL are ignored. Among equal keys the least result wins, with NULL last, so that the answer
// does not depend on how threads or machines shared the rows.
AccumulatorPtr make_chosen_rows(Choice choice, Arguments arguments, const AccountPtr& account);

}  // namespace trawl
