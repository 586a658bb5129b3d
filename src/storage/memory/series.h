// generate_series() and range(), over integers, decimals and timestamps.

#pragma once

#include <span>
#include <string>

#include "plan/table_source.h"

namespace trawl {

enum class SeriesEnd : uint8_t { Inclusive, Exclusive };

// The arguments are (stop), (start, stop) or (start, stop, step). The table and its one column are
// called `name`. Integers give BIGINT, and dates TIMESTAMP.
TableSourcePtr make_series(const std::string& name, std::span<const Value> arguments, SeriesEnd end,
                           const QueryContext& context);

}  // namespace trawl
