// PostgreSQL's ISO text forms of dates, times and timestamps.

#pragma once

#include <string>
#include <string_view>

#include "function/text_scanner.h"
#include "function/wall_clock.h"

namespace trawl {

void append_datetime(std::string& out, int64_t stored, const WallClock& clock);

// Takes 2024-01-31, 20240131, 2024/01/31, Jan 31, 2024 or 31 January 2024, then perhaps a time,
// a zone and BC. Numbers alone must start with the year, since the other orders are ambiguous.
Converted<int64_t> parse_datetime(std::string_view text, const WallClock& clock);

// Writes 12:30:05.25. The hours may pass 23.
void append_clock_time(std::string& out, uint64_t nanoseconds);

// Writes +02, -03:30 or +00:09:21.
void append_utc_offset(std::string& out, int32_t offset);

// The nanoseconds that the digits after a decimal point stand for, rounded.
int64_t fraction_to_nanoseconds(std::string_view digits);

}  // namespace trawl
